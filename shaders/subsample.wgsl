// Reduces an image with a value for each pixel to one with a value for each chroma sample.

struct Subsample {
    size: vec2i,
    source_size: vec2i,
    subsampling: vec2i,
    // The block of pixels that a sample reduces. Its sides are powers of two.
    footprint: vec2i,
    is_mean: u32,
}

@group(0) @binding(0) var<uniform> params: Subsample;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = first_sample(id);
    if any(first >= params.size) {
        return;
    }
    let last = params.source_size - 1;
    let left = ((first.x + vec4(0, 1, 2, 3)) * params.subsampling.x) & vec4(-params.footprint.x);
    let top = (first.y * params.subsampling.y) & -params.footprint.y;
    var sum = vec4f();
    var largest = vec4f();
    for (var row = top; row < top + params.footprint.y; row++) {
        let y = min(row, last.y);
        for (var column = 0; column < params.footprint.x; column++) {
            let x = min(left + column, vec4(last.x));
            let values = vec4(
                textureLoad(source, vec2(x[0] >> 2, y), 0, 0)[x[0] & 3],
                textureLoad(source, vec2(x[1] >> 2, y), 0, 0)[x[1] & 3],
                textureLoad(source, vec2(x[2] >> 2, y), 0, 0)[x[2] & 3],
                textureLoad(source, vec2(x[3] >> 2, y), 0, 0)[x[3] & 3],
            );
            sum += values;
            largest = max(largest, values);
        }
    }
    let mean = sum / f32(params.footprint.x * params.footprint.y);
    textureStore(result, id.xy, 0, select(largest, mean, params.is_mean != 0));
}
