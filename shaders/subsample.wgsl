// Reduces an image with a value for each pixel to one with a value for each chroma sample.

struct Subsample {
    size: vec2i,
    source_size: vec2i,
    subsampling: vec2i,
    // The block of pixels that a sample reduces.
    footprint: vec2i,
    is_mean: u32,
}

@group(0) @binding(0) var<uniform> params: Subsample;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(first_sample(id) < params.size) {
        let values = reduce_blocks(source, params.source_size, id.xy, params.subsampling, params.footprint, params.is_mean != 0);
        textureStore(result, id.xy, 0, values);
    }
}
