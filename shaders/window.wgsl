// The median and the bilateral filter, which both compare each sample of a rectangle with one value.

override IS_MEDIAN: bool;

// For the median, 1 where a sample is below `level`. For the bilateral filter, its weighted
// difference from `level`, and the weight.
fn compare(channel: Channel, offset: vec2i, values: vec4f, level: vec4f) -> mat2x4f {
    let distance = vec2f(abs(offset));
    if distance.x > channel.across.radius || distance.y > channel.down.radius {
        return mat2x4f();
    }
    if IS_MEDIAN {
        return mat2x4(vec4f(values < level), vec4f());
    }
    let difference = values - level;
    let by_distance = dot(vec2(channel.across.exponent, channel.down.exponent), distance * distance);
    let weight = exp2(by_distance + channel.factor * difference * difference);
    return mat2x4(weight * difference, weight);
}

// The same for four offsets, whose samples lie in two quads.
fn compare_quads(channel: Channel, offset: vec2i, left: vec4f, right: vec4f, level: vec4f) -> mat2x4f {
    return compare(channel, offset, left, level)
        + compare(channel, offset + vec2(1, 0), vec4(left.yzw, right.x), level)
        + compare(channel, offset + vec2(2, 0), vec4(left.zw, right.xy), level)
        + compare(channel, offset + vec2(3, 0), vec4(left.w, right.xyz), level);
}

// The sums for each row of a block. Every quad is loaded once for all its samples.
fn compare_window(index: u32, corner: vec2i, levels: Block) -> array<mat2x4f, 4> {
    let channel = params.channels[index];
    let reach = vec2i(vec2(channel.across.radius, channel.down.radius));
    let first = mirror(corner.x - reach.x + LANES, channel.size.x);
    var sums: array<mat2x4f, 4>;
    for (var y = -reach.y; y < reach.y + 4; y++) {
        let row = mirror(vec4(corner.y + y), channel.size.y).x;
        var left = gather_source(index, first, row);
        for (var x = -reach.x; x <= reach.x; x += 4) {
            let right = gather_source(index, mirror(corner.x + x + 4 + LANES, channel.size.x), row);
            sums[0] += compare_quads(channel, vec2(x, y), left, right, levels[0]);
            sums[1] += compare_quads(channel, vec2(x, y - 1), left, right, levels[1]);
            sums[2] += compare_quads(channel, vec2(x, y - 2), left, right, levels[2]);
            sums[3] += compare_quads(channel, vec2(x, y - 3), left, right, levels[3]);
            left = right;
        }
    }
    return sums;
}

// The median is the largest code that at most half of the window is below. It is found bit by bit.
fn median(index: u32, corner: vec2i) -> Block {
    let channel = params.channels[index];
    let half = vec4((2 * channel.across.radius + 1) * (2 * channel.down.radius + 1) / 2);
    var found = Block();
    for (var code = (params.max_code + 1) >> 1; code > 0; code >>= 1) {
        let bit = f32(code);
        let below = compare_window(index, corner, found + splat(bit - 0.5));
        found += bit * Block(vec4f(below[0][0] < half), vec4f(below[1][0] < half), vec4f(below[2][0] < half), vec4f(below[3][0] < half));
    }
    return found;
}

fn bilateral(index: u32, corner: vec2i) -> Block {
    let centres = gather_block(index, params.channels[index].size, corner);
    let sums = compare_window(index, corner, centres);
    return centres + Block(sums[0][0] / sums[0][1], sums[1][0] / sums[1][1], sums[2][0] / sums[2][1], sums[3][0] / sums[3][1]);
}
