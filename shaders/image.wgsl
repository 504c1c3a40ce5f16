// How shaders see an image; this file is put in front of each that has one.
//
// An image is a texture array with a layer for each channel. A texel holds four horizontal
// neighbours, so the arithmetic is four samples wide whatever the pixel format.

alias Image = texture_2d_array<f32>;
alias Target = texture_storage_2d_array<rgba32float, write>;

const ALPHA = 3u;

// The workgroup of the shaders that have an invocation for each texel, or block of four.
const TILE = vec2(8u, 16u);

// A channel of a result, and its entries in a list that follows in the parameters.
struct ChannelList {
    size: vec2i,
    start: u32,
    end: u32,
}

// The sample that stands at `position` when a row is continued as cba|abc|cba.
fn mirror(position: i32, length: i32) -> i32 {
    let ahead = select(position, -1 - position, position < 0);
    if ahead < length {
        return ahead;
    }
    let phase = ahead % (2 * length);
    return min(phase, 2 * length - 1 - phase);
}

// The sample at any `x` of row `y`, which must lie within the image.
fn load_sample(image: Image, channel: u32, width: i32, x: i32, y: i32) -> f32 {
    let column = mirror(x, width);
    return textureLoad(image, vec2(column >> 2, y), channel, 0)[column & 3];
}

// Four samples from `first` rightwards, which may lie anywhere.
fn load_samples(image: Image, channel: u32, size: vec2i, first: vec2i) -> vec4f {
    let x = first.x;
    let y = mirror(first.y, size.y);
    if x < 0 || x + 4 > size.x {
        return vec4(
            load_sample(image, channel, size.x, x, y),
            load_sample(image, channel, size.x, x + 1, y),
            load_sample(image, channel, size.x, x + 2, y),
            load_sample(image, channel, size.x, x + 3, y),
        );
    }
    let left = textureLoad(image, vec2(x >> 2, y), channel, 0);
    if (x & 3) == 0 {
        return left;
    }
    let right = textureLoad(image, vec2((x >> 2) + 1, y), channel, 0);
    switch x & 3 {
        case 1: { return vec4(left.yzw, right.x); }
        case 2: { return vec4(left.zw, right.xy); }
        default: { return vec4(left.w, right.xyz); }
    }
}

// The position of the first sample in the texel of invocation `id`.
fn first_sample(id: vec3u) -> vec2i {
    return vec2i(id.xy) * vec2(4, 1);
}

// Positions past the end repeat the last row and the last sample.
fn load_clamped(image: Image, channel: u32, size: vec2i, texel: vec2u) -> vec4f {
    let last = size - 1;
    let values = textureLoad(image, min(vec2i(texel), vec2(last.x / 4, last.y)), channel, 0);
    return select(values, vec4(values[last.x % 4]), 4 * i32(texel.x) + vec4(0, 1, 2, 3) > vec4(last.x));
}

fn join(a: vec4f, b: vec4f, is_mean: bool) -> vec4f {
    return select(max(a, b), (a + b) / 2, is_mean);
}

// For a texel of a subsampled channel, the mean or the maximum of the block of pixels that each
// sample lies in. A side of the `footprint` is 1, 2 or 4 pixels, and at most 2 for a mean.
fn reduce_blocks(pixels: Image, size: vec2i, texel: vec2u, subsampling: vec2i, footprint: vec2i, is_mean: bool) -> vec4f {
    let top = (i32(texel.y) * subsampling.y) & -footprint.y;
    var result = vec4f();
    for (var y = top; y < top + footprint.y; y++) {
        var row = load_clamped(pixels, 0, size, vec2(texel.x * u32(subsampling.x), u32(y)));
        if subsampling.x == 2 {
            let right = load_clamped(pixels, 0, size, vec2(2 * texel.x + 1, u32(y)));
            row = join(vec4(row.xz, right.xz), vec4(row.yw, right.yw), is_mean);
        }
        result = select(join(result, row, is_mean), row, y == top);
    }
    if footprint.x >= 2 * subsampling.x {
        result = join(result, result.yxwz, is_mean);
    }
    if footprint.x >= 4 * subsampling.x {
        result = join(result, result.zwxy, is_mean);
    }
    return result;
}
