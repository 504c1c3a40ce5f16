// Filters a tile along both axes: down the columns into workgroup memory, and then across them.

// Whether the result is the weighted samples divided by their weights, which are otherwise stored.
override DIVIDES: bool;

// `COLUMN_ENTRIES` in passes/tile.rs.
const COLUMN_ENTRIES = 1408;
// From the entry of a column to that of its weights.
const TO_WEIGHTS = COLUMN_ENTRIES / 4;

// Four rows of each source column: in one entry if they are narrow, and else in one of each half.
var<workgroup> columns: array<vec2u, COLUMN_ENTRIES>;

// Neighbouring invocations access every fourth column. The gaps spread those over all memory banks.
fn entries_of(at: vec4i) -> vec4i {
    return at + (at >> vec4(4));
}

fn put_column(entry: i32, values: vec4f) {
    if IS_NARROW {
        columns[entry] = pack_narrow(values, MAX_NARROW);
    } else {
        columns[entry] = bitcast<vec2u>(values.xy);
        columns[entry + COLUMN_ENTRIES / 2] = bitcast<vec2u>(values.zw);
    }
}

fn get_column(entry: i32) -> vec4f {
    if IS_NARROW {
        return unpack_narrow(columns[entry], MAX_NARROW);
    }
    return bitcast<vec4f>(vec4(columns[entry], columns[entry + COLUMN_ENTRIES / 2]));
}

fn put_columns(entries: vec4i, sums: Sums) {
    let block = transpose(normalised(sums));
    put_column(entries.x, block[0]);
    put_column(entries.y, block[1]);
    put_column(entries.z, block[2]);
    put_column(entries.w, block[3]);
}

fn get_columns(entries: vec4i) -> mat4x4f {
    return mat4x4(get_column(entries.x), get_column(entries.y), get_column(entries.z), get_column(entries.w));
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
        let terms = sum_down(index, vec2(quads.x + quad, 4 * tile.y), 0, 1);
        // A quad has no gap within it.
        let entries = entries_of(vec4(4 * quad)) + LANES;
        put_columns(entries, terms.samples);
        if IS_WEIGHTED {
            put_columns(entries + TO_WEIGHTS, terms.weights);
        }
    }
    workgroupBarrier();
}

fn filter_across(index: u32, tile: vec2i, corner: vec2i) -> Block {
    let channel = params.channels[index];
    let places = interleaving(index) - vec2(4 * quads_of(index, tile.x).x, 0);
    let window = window_of(channel.across, corner.x, channel.size.x, channel.source_size.x);
    var terms: Terms;
    for (var block = 0u; block < window.blocks; block++) {
        let at = places.x + places.y * mirror(window.first + 4 * i32(block) + LANES, channel.source_size.x);
        let entries = entries_of(at);
        let kernel = weights_of(channel.across, window, block);
        terms.samples = accumulate(terms.samples, get_columns(entries), kernel);
        if IS_WEIGHTED {
            terms.weights = accumulate(terms.weights, get_columns(entries + TO_WEIGHTS), kernel);
        }
    }
    if DIVIDES {
        // The kernel's totals cancel.
        return transpose(quotient(terms.samples.values, terms.weights.values));
    }
    if IS_WEIGHTED {
        store_block(weight_layer(index), corner, transpose(normalised(terms.weights)));
    }
    return transpose(normalised(terms.samples));
}
