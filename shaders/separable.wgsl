// Filters a tile along both axes: down the columns into workgroup memory, and then across them.

// `COLUMN_ENTRIES` in passes/filter.rs.
const COLUMN_ENTRIES = 1408;

// Four rows of each source column: in one entry if they are narrow, and else in one of each half.
var<workgroup> columns: array<vec2u, COLUMN_ENTRIES>;

// Neighbouring invocations access every fourth column. The gaps spread those over all memory banks.
fn entry_of(column: i32) -> i32 {
    return column + (column >> 4);
}

fn put_column(column: i32, values: vec4f) {
    let entry = entry_of(column);
    if IS_NARROW {
        columns[entry] = pack_narrow(values, MAX_NARROW);
    } else {
        columns[entry] = bitcast<vec2u>(values.xy);
        columns[entry + COLUMN_ENTRIES / 2] = bitcast<vec2u>(values.zw);
    }
}

fn get_column(column: i32) -> vec4f {
    let entry = entry_of(column);
    if IS_NARROW {
        return unpack_narrow(columns[entry], MAX_NARROW);
    }
    return bitcast<vec4f>(vec4(columns[entry], columns[entry + COLUMN_ENTRIES / 2]));
}

// The first and the last interleaved quad that a tile reads.
fn quads_of(index: u32, tile: i32) -> vec2i {
    let channel = params.channels[index];
    let ends = vec2i(vec2f(vec2(tile, tile + 1)) * channel.tile_span) + vec2(-channel.halo, channel.halo - 1);
    // A row of packed 4:2:2 at an odd width has two samples more than its luma takes, in the same quad.
    return clamp(ends, vec2(0), vec2(channel.source_size.x * interleaving(index).y - 1)) >> vec2(2);
}

// Every invocation of the workgroup must call it. From a frame, it serves all channels of a plane.
fn filter_down(index: u32, tile: vec2i, thread: i32) {
    let quads = quads_of(index, tile.x);
    for (var quad = thread; quads.x + quad <= quads.y; quad += i32(WORKGROUP)) {
        let block = transpose(normalised(sum_down(index, vec2(quads.x + quad, 4 * tile.y), 0, 1)));
        put_column(4 * quad, block[0]);
        put_column(4 * quad + 1, block[1]);
        put_column(4 * quad + 2, block[2]);
        put_column(4 * quad + 3, block[3]);
    }
    workgroupBarrier();
}

fn filter_across(index: u32, tile: vec2i, corner: vec2i) -> Block {
    let channel = params.channels[index];
    let places = interleaving(index) - vec2(4 * quads_of(index, tile.x).x, 0);
    let window = window_of(channel.across, corner.x, channel.size.x, channel.source_size.x);
    var sums: Sums;
    for (var block = 0u; block < window.blocks; block++) {
        let at = places.x + places.y * mirror(window.first + 4 * i32(block) + LANES, channel.source_size.x);
        let samples = mat4x4(get_column(at.x), get_column(at.y), get_column(at.z), get_column(at.w));
        sums = accumulate(sums, samples, weights_of(channel.across, window, block));
    }
    return transpose(normalised(sums));
}
