/** @import { DirectionalLight, DirectionalLightShadow, Scene, Sphere, Vector3 } from 'three' */
/** @import { ViewCamera } from './options.js' */

/**
 * One way to cast the sun's shadows, with lights of its own that stand in for the sun.
 * @typedef {object} Rig
 * @property {DirectionalLight[]} lights
 * @property {() => DirectionalLightShadow[]} maps Nearest first.
 * @property {() => void} fit Follows a change of the camera's projection.
 * @property {(direction: Vector3) => void} aim Follows the camera and the sun, before each frame.
 * @property {() => void} dispose
 */

/**
 * @typedef {object} RigSettings
 * @property {Scene} scene
 * @property {ViewCamera} camera
 * @property {number} cascades
 * @property {number} mapSize
 * @property {number} distance How far from the camera shadows reach, and how far towards the sun casters count.
 * @property {Sphere} bounds Of the level.
 */

export {};
