// The response, from 0 to 1, to the Sobel gradient of an image's first channel.

struct Gradient {
    size: vec2i,
    gain_or_level: f32,
    is_threshold: u32,
}

@group(0) @binding(0) var<uniform> params: Gradient;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

// One row under both horizontal kernels.
struct Row {
    // [−1 0 1]
    slope: vec4f,
    // [1 2 1]
    smoothed: vec4f,
}

fn load_row(first: vec2i) -> Row {
    let y = mirror(first.y, params.size.y);
    let centre = load_samples(source, 0, params.size, first);
    let left = vec4(load_sample(source, 0, params.size.x, first.x - 1, y), centre.xyz);
    let right = vec4(centre.yzw, load_sample(source, 0, params.size.x, first.x + 4, y));
    return Row(right - left, left + 2 * centre + right);
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = first_sample(id);
    if any(first >= params.size) {
        return;
    }
    let above = load_row(first - vec2(0, 1));
    let below = load_row(first + vec2(0, 1));
    let gx = above.slope + 2 * load_row(first).slope + below.slope;
    let gy = below.smoothed - above.smoothed;
    let magnitude = min(params.gain_or_level * sqrt(gx * gx + gy * gy), vec4(1.0));
    let reached = vec4f(abs(gx) + abs(gy) >= vec4(params.gain_or_level));
    textureStore(result, id.xy, 0, select(magnitude, reached, params.is_threshold != 0));
}
