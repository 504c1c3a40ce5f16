// The mean over a symmetric shape, in two phases that each store their result transposed.
//
// The first makes running sums down the columns. The second takes each column of the shape as the
// difference of two of those. The sums are integers that wrap around, so the differences are exact.

override PHASE: u32;

const COLUMNS = 4u;
const SEGMENTS = 64u;

var<workgroup> segment_sums: array<array<vec4u, COLUMNS>, SEGMENTS>;

fn load_fixed(index: u32, quad: i32, y: i32) -> vec4u {
    let channel = params.channels[index];
    let values = gather_source(index, min(4 * quad + LANES, vec4(channel.size.x - 1)), min(y, channel.size.y - 1));
    return vec4u(max(values, vec4(0.0)) * channel.factor + 0.5);
}

// A column is cut into segments, one for each invocation, which first share their totals.
fn sum_columns(index: u32, quad: i32, segment: u32) {
    let size = params.channels[index].size;
    let segment_height = 4 * ((size.y - 1) / i32(4 * SEGMENTS) + 1);
    let first = i32(segment) * segment_height;
    let end = select(0, min(first + segment_height, size.y), 4 * quad < size.x);
    var sum = vec4u();
    for (var y = first; y < end; y++) {
        sum += load_fixed(index, quad, y);
    }
    segment_sums[segment][u32(quad) % COLUMNS] = sum;
    workgroupBarrier();
    sum = vec4u();
    for (var above = 0u; above < segment; above++) {
        sum += segment_sums[above][u32(quad) % COLUMNS];
    }
    for (var y = first; y < end; y += 4) {
        let a = sum + load_fixed(index, quad, y);
        let b = a + load_fixed(index, quad, y + 1);
        let c = b + load_fixed(index, quad, y + 2);
        let d = c + load_fixed(index, quad, y + 3);
        sum = d;
        for (var lane = 0; lane < 4; lane++) {
            store_bits(index, vec2(y >> 2, 4 * quad + lane), vec4(a[lane], b[lane], c[lane], d[lane]));
        }
    }
}

// The sum of a mirrored column above some row is `sign` times the stored sum at `last`, plus
// `totals` times the sum of the whole column.
struct Ends {
    last: vec4i,
    sign: vec4u,
    totals: vec4u,
}

fn ends_at(rows: vec4i, height: i32) -> Ends {
    // Whole periods keep the rows above zero, and cancel out of a difference.
    let ahead = vec4u(rows + 4096 * height);
    let copy = ahead / u32(height);
    let within = vec4i(ahead - copy * u32(height));
    let is_flipped = (copy & vec4(1)) == vec4(1);
    let count = select(within, height - within, is_flipped);
    let sign = select(vec4u(count > vec4(0)), vec4(~0u), is_flipped);
    return Ends(max(count - 1, vec4(0)), sign, copy + vec4u(is_flipped));
}

fn load_sums(index: u32, x: i32, ends: Ends) -> vec4u {
    return ends.sign * vec4(
        load_bits(source0, index, vec2(ends.last.x, x)),
        load_bits(source0, index, vec2(ends.last.y, x)),
        load_bits(source0, index, vec2(ends.last.z, x)),
        load_bits(source0, index, vec2(ends.last.w, x)),
    );
}

// The sums between four pairs of ends in column `x`, less `base`.
fn sum_between(index: u32, x: i32, top: Ends, bottom: Ends, base: u32) -> vec4f {
    let total = load_bits(source0, index, vec2(params.channels[index].size.y - 1, x));
    let sums = load_sums(index, x, bottom) - load_sums(index, x, top) + total * (bottom.totals - top.totals);
    return vec4f(bitcast<vec4i>(sums - base));
}

// An entry has eight of the shape's heights, in 16 bits each.
fn sum_shape(index: u32, corner: vec2i) {
    let channel = params.channels[index];
    let reach = i32(channel.across.radius);
    // Sums of differences from one sample keep a flat image exactly flat.
    let base = load_bits(source0, index, vec2(0, corner.x));
    var sums = Block();
    var area = 0;
    for (var offset = -reach; offset <= reach; offset++) {
        let at = u32(abs(offset));
        let height = i32((params.entries[channel.taps.x + at / 8][at / 2 % 4] >> (at % 2 * 16)) & 0xffff);
        let top = ends_at(corner.y + LANES - height, channel.size.y);
        let bottom = ends_at(corner.y + LANES + height + 1, channel.size.y);
        let x = mirror(corner.x + offset + LANES, channel.size.x);
        area += 2 * height + 1;
        let all_base = base * u32(2 * height + 1);
        sums += Block(
            sum_between(index, x.x, top, bottom, all_base),
            sum_between(index, x.y, top, bottom, all_base),
            sum_between(index, x.z, top, bottom, all_base),
            sum_between(index, x.w, top, bottom, all_base),
        );
    }
    let bases = vec4(f32(base));
    let means = sums * (1 / f32(area)) + Block(bases, bases, bases, bases);
    store_block(index, corner, transpose(means * (1 / channel.factor)));
}

@compute @workgroup_size(COLUMNS, SEGMENTS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let corner = 4 * vec2i(id.xy);
    if PHASE == 0 {
        sum_columns(id.z, i32(id.x), id.y);
    } else if all(corner < params.channels[id.z].size) {
        sum_shape(id.z, corner);
    }
}
