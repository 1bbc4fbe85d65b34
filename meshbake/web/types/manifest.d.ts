/**
 * @param {unknown} name
 * @returns {name is LevelName}
 */
export function isLevelName(name: unknown): name is LevelName;
/**
 * @param {string} name
 * @param {string} what The option or call that was given it.
 * @returns {LevelName}
 */
export function requireLevelName(name: string, what: string): LevelName;
/**
 * The index of that level. If the project has none of that name, of the next below it, else of the lowest.
 * @param {Level[]} levels
 * @param {LevelName} name
 */
export function atMost(levels: Level[], name: LevelName): number;
/**
 * The same, upwards.
 * @param {Level[]} levels
 * @param {LevelName} name
 */
export function atLeast(levels: Level[], name: LevelName): number;
/**
 * @param {any} manifest
 * @param {string} url
 * @returns {Level[]} From lowest to highest.
 */
export function levelsOf(manifest: any, url: string): Level[];
export type LevelName = "basic" | "low" | "medium" | "high" | "ultra";
export type RenderSettings = {
    materials: "lite" | "full";
    /**
     * 0 for no shadows.
     */
    shadow_cascades: number;
    shadow_map_size: number;
    shadow_distance: number;
    /**
     * A shadow map is drawn once in so many frames.
     */
    shadow_reuse_frames: number;
    draw_distance_scale: number;
    pixel_ratio_cap: number;
    post_processing: boolean;
    environment_reflections: boolean;
};
export type Level = {
    name: LevelName;
    file: string;
    parts?: string | undefined;
    audit: Record<string, number>;
    render: RenderSettings;
};
