// Reduces an image with a value for each pixel to one with a value for each chroma sample.

// Four pixels from `x` rightwards. Positions past the end repeat the last row and the last pixel.
fn load_pixels(pixels: Image, x: i32, y: i32) -> vec4f {
    let last = params.components[0].size - 1;
    let values = load_quad(pixels, 0, min(vec2(x >> 2, y), vec2(last.x >> 2, last.y)), 1);
    return select(values, vec4(values[last.x & 3]), x + LANES > vec4(last.x));
}

fn join(a: vec4f, b: vec4f) -> vec4f {
    return select(max(a, b), (a + b) / 2, params.is_mean != 0);
}

// For four samples of a channel, the mean or the maximum of the block of pixels that each lies in.
// A side of a chroma sample's block is 1, 2 or 4 pixels, and at most 2 for a mean.
fn reduce_quad(pixels: Image, index: u32, first: vec2i) -> vec4f {
    let subsampling = params.components[index].subsampling;
    let footprint = select(vec2(1), params.footprint, index == 1 || index == 2);
    let corner = (first * subsampling) & -footprint;
    var reduced = vec4f();
    for (var y = corner.y; y < corner.y + footprint.y; y++) {
        var row = load_pixels(pixels, corner.x, y);
        if subsampling.x == 2 {
            let right = load_pixels(pixels, corner.x + 4, y);
            row = join(vec4(row.xz, right.xz), vec4(row.yw, right.yw));
        }
        reduced = select(join(reduced, row), row, y == corner.y);
    }
    if footprint.x >= 2 * subsampling.x {
        reduced = join(reduced, reduced.yxwz);
    }
    if footprint.x >= 4 * subsampling.x {
        reduced = join(reduced, reduced.zwxy);
    }
    return reduced;
}

fn subsample(corner: vec2i) -> Block {
    return Block(
        reduce_quad(source0, 1, corner),
        reduce_quad(source0, 1, corner + vec2(0, 1)),
        reduce_quad(source0, 1, corner + vec2(0, 2)),
        reduce_quad(source0, 1, corner + vec2(0, 3)),
    );
}
