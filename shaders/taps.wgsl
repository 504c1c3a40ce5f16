// The weighted sum of a few samples around each, at any whole offsets.

// A block of the step's source, which may lie anywhere.
fn gather_block(index: u32, size: vec2i, corner: vec2i) -> Block {
    let x = mirror(corner.x + LANES, size.x);
    let y = mirror(corner.y + LANES, size.y);
    return Block(gather_source(index, x, y.x), gather_source(index, x, y.y), gather_source(index, x, y.z), gather_source(index, x, y.w));
}

// An entry is a tap's offset and its weight.
fn sum_taps(index: u32, corner: vec2i) -> Block {
    let channel = params.channels[index];
    var sum = Block();
    for (var at = channel.taps.x; at < channel.taps.y; at++) {
        let tap = params.entries[at];
        sum += bitcast<f32>(tap.z) * gather_block(index, channel.size, corner + vec2i(tap.xy));
    }
    return sum;
}
