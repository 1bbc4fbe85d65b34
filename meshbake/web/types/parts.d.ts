/**
 * @typedef {object} Part
 * @property {number} node Its index in the source file.
 * @property {string} name
 * @property {string} path
 * @property {any} [extras]
 * @property {number} [instance] Where the source node was instanced.
 */
/**
 * @typedef {object} Holder One primitive of a baked node.
 * @property {number} node
 * @property {string} name
 * @property {number} primitive
 * @property {number[][]} [ranges] First triangle, line or point; how many; part.
 * @property {number[]} [instances] The part of each.
 */
/** @typedef {{ version: number, parts: Part[], holders: Holder[] }} PartMap */
/**
 * Makes the function that turns a raycast hit into the part of the source, or null if the hit is on something else.
 * @param {GLTF} gltf
 * @param {PartMap} map What `--parts` wrote with that file.
 * @returns {(hit: Intersection | undefined) => Part | null}
 */
export function partFinder(gltf: GLTF, map: PartMap): (hit: Intersection | undefined) => Part | null;
export type Part = {
    /**
     * Its index in the source file.
     */
    node: number;
    name: string;
    path: string;
    extras?: any;
    /**
     * Where the source node was instanced.
     */
    instance?: number | undefined;
};
/**
 * One primitive of a baked node.
 */
export type Holder = {
    node: number;
    name: string;
    primitive: number;
    /**
     * First triangle, line or point; how many; part.
     */
    ranges?: number[][] | undefined;
    /**
     * The part of each.
     */
    instances?: number[] | undefined;
};
export type PartMap = {
    version: number;
    parts: Part[];
    holders: Holder[];
};
import type { GLTF } from 'three/addons/loaders/GLTFLoader.js';
import type { Intersection } from 'three';
