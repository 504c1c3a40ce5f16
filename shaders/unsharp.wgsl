// Pushes an image away from its blurred copy: source + amount · (source − blurred).

struct Channel {
    size: vec2i,
    amount: f32,
    // Whether each image's colour is multiplied by its own alpha.
    weighted: u32,
}

@group(0) @binding(0) var<uniform> channels: array<Channel, 4>;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var blurred: Image;
@group(0) @binding(3) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = channels[id.z];
    if any(first_sample(id) >= channel.size) {
        return;
    }
    let sharp = textureLoad(source, id.xy, id.z, 0);
    var soft = textureLoad(blurred, id.xy, id.z, 0);
    if channel.weighted != 0 {
        // The floor only matters where the source's alpha is zero too.
        let soft_alpha = max(textureLoad(blurred, id.xy, ALPHA, 0), vec4(1e-9));
        soft *= textureLoad(source, id.xy, ALPHA, 0) / soft_alpha;
    }
    textureStore(result, id.xy, id.z, sharp + channel.amount * (sharp - soft));
}
