// A weighted sum of an image's first channels.

struct Luma {
    weights: vec4f,
    size: vec2i,
    channels: u32,
}

@group(0) @binding(0) var<uniform> params: Luma;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(first_sample(id) >= params.size) {
        return;
    }
    var sum = vec4f();
    for (var channel = 0u; channel < params.channels; channel++) {
        sum += params.weights[channel] * textureLoad(source, id.xy, channel, 0);
    }
    textureStore(result, id.xy, 0, sum);
}
