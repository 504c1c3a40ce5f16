// Lays a background colour over an image, then a foreground colour as far as `coverage` says.

struct Channel {
    size: vec2i,
    // One or two pixels to a sample.
    subsampling: vec2i,
    // Code value and opacity.
    background: vec2f,
    foreground: vec2f,
}

@group(0) @binding(0) var<uniform> channels: array<Channel, 4>;
@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var coverage: Image;
@group(0) @binding(3) var result: Target;

// At an odd size the last sample has one pixel, which the mirror repeats.
fn mean_coverage(first: vec2i, subsampling: vec2i) -> vec4f {
    var sum = vec4f();
    for (var row = 0; row < subsampling.y; row++) {
        let pixel = first * subsampling + vec2(0, row);
        let left = load_samples(coverage, 0, channels[0].size, pixel);
        if subsampling.x == 1 {
            sum += left;
        } else {
            let right = load_samples(coverage, 0, channels[0].size, pixel + vec2(4, 0));
            sum += vec4(left.xz + left.yw, right.xz + right.yw) / 2;
        }
    }
    return sum / f32(subsampling.y);
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = channels[id.z];
    let first = first_sample(id);
    if any(first >= channel.size) {
        return;
    }
    var ground = vec4(channel.background.x);
    if channel.background.y < 1 {
        ground = mix(textureLoad(source, id.xy, id.z, 0), ground, channel.background.y);
    }
    if channel.foreground.y > 0 {
        let opacity = channel.foreground.y * mean_coverage(first, channel.subsampling);
        ground = mix(ground, vec4(channel.foreground.x), opacity);
    }
    textureStore(result, id.xy, id.z, ground);
}
