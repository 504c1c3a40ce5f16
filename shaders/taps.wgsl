// The weighted sum of a few samples around each, at any whole offsets.

struct Tap {
    offset: vec2i,
    weight: f32,
}

struct Taps {
    channels: array<ChannelList, 4>,
    taps: array<Tap>,
}

@group(0) @binding(0) var<storage> params: Taps;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = params.channels[id.z];
    let first = first_sample(id);
    if any(first >= channel.size) {
        return;
    }
    var sum = vec4f();
    for (var index = channel.start; index < channel.end; index++) {
        let tap = params.taps[index];
        sum += tap.weight * load_samples(source, id.z, channel.size, first + tap.offset);
    }
    textureStore(result, id.xy, id.z, sum);
}
