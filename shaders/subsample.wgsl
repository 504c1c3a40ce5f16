// Reduces an image with a value for each pixel to one with a value for each chroma sample.

// Four pixels of the mask, or else of `source0`, from `x` rightwards. Positions past the end repeat
// the last row, and leave a reduction as it is.
fn load_pixels(is_mask: bool, x: i32, y: i32) -> vec4f {
    let last = params.components[0].size - 1;
    let quad = min(vec2(x >> 2, y), vec2(last.x >> 2, last.y));
    if is_mask && HAS_NARROW_MASK {
        return load_narrow(drawn_mask, 0, quad, 1);
    }
    if is_mask {
        return load_quad(drawn_mask, 0, quad, 1);
    }
    let values = load_quad(source0, 0, quad, 1);
    return select(values, vec4(values[last.x & 3]), x + LANES > vec4(last.x));
}

// The block of those in the rows `y`, transposed.
fn load_columns(is_mask: bool, x: i32, y: vec4i) -> mat4x4f {
    return transpose(Block(load_pixels(is_mask, x, y.x), load_pixels(is_mask, x, y.y), load_pixels(is_mask, x, y.z), load_pixels(is_mask, x, y.w)));
}

fn join(is_mask: bool, a: mat4x4f, b: mat4x4f) -> mat4x4f {
    if !is_mask && params.is_mean != 0 {
        return 0.5 * (a + b);
    }
    return mat4x4(max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]));
}

// Four columns of samples that are 1 or 2 pixels wide, from pixel `x` rightwards.
fn load_joined(is_mask: bool, width: i32, x: i32, y: vec4i) -> mat4x4f {
    let left = load_columns(is_mask, x, y);
    if width == 1 {
        return left;
    }
    let right = load_columns(is_mask, x + 4, y);
    return join(is_mask, mat4x4(left[0], left[2], right[0], right[2]), mat4x4(left[1], left[3], right[1], right[3]));
}

// For the quads of a channel that start at `x` in the rows `y`, the mean or the maximum of the pixels
// that share each sample. Those span 1, 2 or 4 pixels a side, and at most 2 for a mean.
fn reduce_block(is_mask: bool, index: u32, x: i32, y: vec4i) -> Block {
    let subsampling = params.components[index].subsampling;
    let footprint = select(vec2(1), params.footprint, index == 1 || index == 2);
    let left = x * subsampling.x;
    let tops = (y * subsampling.y) & vec4(-footprint.y);
    var reduced = load_joined(is_mask, subsampling.x, left, tops);
    for (var row = 1; row < footprint.y; row++) {
        reduced = join(is_mask, reduced, load_joined(is_mask, subsampling.x, left, tops + row));
    }
    if footprint.x >= 2 * subsampling.x {
        reduced = join(is_mask, reduced, mat4x4(reduced[1], reduced[0], reduced[3], reduced[2]));
    }
    if footprint.x >= 4 * subsampling.x {
        reduced = join(is_mask, reduced, mat4x4(reduced[2], reduced[3], reduced[0], reduced[1]));
    }
    return transpose(reduced);
}

// The mask at those samples of a channel.
fn opacity_at(index: u32, x: i32, y: vec4i) -> Block {
    return reduce_block(true, index, x, y);
}

fn subsample(corner: vec2i) -> Block {
    return reduce_block(false, 1, corner.x, corner.y + LANES);
}
