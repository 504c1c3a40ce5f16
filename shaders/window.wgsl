// The median and the bilateral filter, which both compare each sample of a rectangle with one value.

override IS_MEDIAN: bool;

// The weights by distance of four offsets along one axis. They are zero outside the window.
fn weights_at(axis: Filter, offsets: vec4i) -> vec4f {
    let distances = abs(vec4f(offsets));
    let is_inside = vec4f(distances <= vec4(axis.radius));
    if IS_MEDIAN {
        return is_inside;
    }
    return is_inside * exp2(axis.exponent * distances * distances);
}

// For the median, `weight` where a sample is below `level`; both are whole codes. For the bilateral
// filter, its weighted difference from `level`, and its weight.
fn compare(channel: Channel, weight: f32, values: vec4f, level: vec4f) -> mat2x4f {
    if IS_MEDIAN {
        return mat2x4(weight * saturate(level - values), vec4f());
    }
    let difference = values - level;
    let whole_weight = weight * exp2(channel.factor * difference * difference);
    return mat2x4(whole_weight * difference, whole_weight);
}

// Adds `compare` to `sum` for four offsets, whose samples lie in two quads. `down` is their row's weight.
fn compare_quads(channel: Channel, sum: mat2x4f, down: f32, across: vec4f, left: vec4f, right: vec4f, level: vec4f) -> mat2x4f {
    if down == 0 {
        return sum;
    }
    let weights = select(down * across, across, IS_MEDIAN);
    let first = sum + compare(channel, weights.x, left, level);
    // Many windows have one column left for their last quad.
    if across.y == 0 {
        return first;
    }
    return first
        + compare(channel, weights.y, vec4(left.yzw, right.x), level)
        + compare(channel, weights.z, vec4(left.zw, right.xy), level)
        + compare(channel, weights.w, vec4(left.w, right.xyz), level);
}

// The sums for each row of a block. Every quad is loaded once for all its samples.
fn compare_window(index: u32, corner: vec2i, levels: Block) -> array<mat2x4f, 4> {
    let channel = params.channels[index];
    let reach = vec2i(vec2(channel.across.radius, channel.down.radius));
    let first = mirror(corner.x - reach.x + LANES, channel.size.x);
    var sums: array<mat2x4f, 4>;
    for (var y = -reach.y; y < reach.y + 4; y++) {
        let row = mirror(vec4(corner.y + y), channel.size.y).x;
        let down = weights_at(channel.down, y - LANES);
        var left = gather_source(index, first, row);
        for (var x = -reach.x; x <= reach.x; x += 4) {
            let right = gather_source(index, mirror(corner.x + x + 4 + LANES, channel.size.x), row);
            let across = weights_at(channel.across, x + LANES);
            sums[0] = compare_quads(channel, sums[0], down[0], across, left, right, levels[0]);
            sums[1] = compare_quads(channel, sums[1], down[1], across, left, right, levels[1]);
            sums[2] = compare_quads(channel, sums[2], down[2], across, left, right, levels[2]);
            sums[3] = compare_quads(channel, sums[3], down[3], across, left, right, levels[3]);
            left = right;
        }
    }
    return sums;
}

fn sorted(a: vec4f, b: vec4f, c: vec4f) -> mat3x4f {
    return mat3x4(min(min(a, b), c), max(min(a, b), min(max(a, b), c)), max(max(a, b), c));
}

// Once the rows of a window are sorted, and then its columns, the median is that of a diagonal.
fn median_of_nine(index: u32, corner: vec2i) -> Block {
    let size = params.channels[index].size;
    let first = mirror(corner.x - 1 + LANES, size.x);
    let second = mirror(corner.x + 3 + LANES, size.x);
    var medians = Block();
    var a = mat3x4f();
    var b = mat3x4f();
    for (var y = -1; y < 5; y++) {
        let row = mirror(vec4(corner.y + y), size.y).x;
        let left = gather_source(index, first, row);
        let right = gather_source(index, second, row);
        let c = sorted(left, vec4(left.yzw, right.x), vec4(left.zw, right.xy));
        let middle = sorted(sorted(a[0], b[0], c[0])[2], sorted(a[1], b[1], c[1])[1], sorted(a[2], b[2], c[2])[0])[1];
        medians = Block(medians[1], medians[2], medians[3], middle);
        a = b;
        b = c;
    }
    return medians;
}

// The median is the largest code that at most half of the window is below. It is found bit by bit.
fn median(index: u32, corner: vec2i) -> Block {
    let channel = params.channels[index];
    if channel.across.radius == 1 && channel.down.radius == 1 {
        return median_of_nine(index, corner);
    }
    let half = vec4((2 * channel.across.radius + 1) * (2 * channel.down.radius + 1) / 2);
    var found = Block();
    for (var code = (params.max_code + 1) >> 1; code > 0; code >>= 1) {
        let bit = f32(code);
        let below = compare_window(index, corner, found + splat(bit));
        found += bit * Block(vec4f(below[0][0] < half), vec4f(below[1][0] < half), vec4f(below[2][0] < half), vec4f(below[3][0] < half));
    }
    return found;
}

fn bilateral(index: u32, corner: vec2i) -> Block {
    let centres = gather_block(index, params.channels[index].size, corner);
    let sums = compare_window(index, corner, centres);
    return centres + Block(sums[0][0] / sums[0][1], sums[1][0] / sums[1][1], sums[2][0] / sums[2][1], sums[3][0] / sums[3][1]);
}
