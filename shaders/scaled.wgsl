// The weighted sum of copies of the step's source, each scaled about the channel's centre.

// As `gather_source`, for columns that may lie any distance apart.
fn gather_scattered(index: u32, columns: vec4i, y: i32) -> vec4f {
    if READS_FRAME {
        return gather_frame(index, columns, y);
    }
    return vec4(
        load_sample(source0, index, vec2(columns.x, y)),
        load_sample(source0, index, vec2(columns.y, y)),
        load_sample(source0, index, vec2(columns.z, y)),
        load_sample(source0, index, vec2(columns.w, y)),
    );
}

// Four positions along one axis, each between two samples.
struct Between {
    before: vec4i,
    after: vec4i,
    fraction: vec4f,
}

fn stretched(first: i32, stretch: f32, centre: f32, length: i32) -> Between {
    // Those past the end would otherwise reach ever further.
    let own = min(first + LANES, vec4(length - 1));
    let offset = stretch * (vec4f(own) - centre);
    let whole = floor(offset);
    return Between(mirror(own + vec4i(whole), length), mirror(own + vec4i(whole) + 1, length), offset - whole);
}

fn interpolate_row(index: u32, x: Between, above: i32, below: i32, fraction: f32) -> vec4f {
    let upper = mix(gather_scattered(index, x.before, above), gather_scattered(index, x.after, above), x.fraction);
    let lower = mix(gather_scattered(index, x.before, below), gather_scattered(index, x.after, below), x.fraction);
    return mix(upper, lower, fraction);
}

// An entry is a copy's stretch along both axes, and its weight.
fn sum_scaled(index: u32, corner: vec2i) -> Block {
    let channel = params.channels[index];
    var sum = Block();
    for (var at = channel.taps.x; at < channel.taps.y; at++) {
        let copy = bitcast<vec4f>(params.entries[at]);
        let x = stretched(corner.x, copy.x, channel.centre.x, channel.size.x);
        let y = stretched(corner.y, copy.y, channel.centre.y, channel.size.y);
        sum += copy.z * Block(
            interpolate_row(index, x, y.before.x, y.after.x, y.fraction.x),
            interpolate_row(index, x, y.before.y, y.after.y, y.fraction.y),
            interpolate_row(index, x, y.before.z, y.after.z, y.fraction.z),
            interpolate_row(index, x, y.before.w, y.after.w, y.fraction.w),
        );
    }
    return sum;
}
