// The mean over a window of any height down the columns of an image, stored transposed: run
// twice, it has filtered both axes.
//
// A column is cut into segments, one for each invocation. They first share the sums of their
// segments. From those each builds its first window in a few steps, and then slides it along.

const COLUMNS = 4u;
const SEGMENTS = 64u;

var<workgroup> segment_sums: array<array<vec4f, COLUMNS>, SEGMENTS>;

struct Column {
    x: u32,
    width: i32,
    channel: u32,
    height: u32,
    segment_height: u32,
}

fn load_row(column: Column, y: u32) -> vec4f {
    if READS_FRAME {
        return gather_frame(column.channel, min(4 * i32(column.x) + LANES, vec4(column.width - 1)), i32(y));
    }
    return load_quad(source0, column.channel, vec2i(vec2(column.x, y)), MAX_NARROW);
}

// Four rows from `first` down, mirrored without a branch so that their loads overlap.
fn load_rows(column: Column, first: u32) -> Block {
    let phase = (first + vec4u(LANES)) % (2 * column.height);
    let y = min(phase, 2 * column.height - 1 - phase);
    return Block(load_row(column, y.x), load_row(column, y.y), load_row(column, y.z), load_row(column, y.w));
}

fn add_rows(column: Column, first: u32, end: u32) -> vec4f {
    var sum = vec4f();
    for (var y = first; y < end; y += 4) {
        sum += load_rows(column, y) * vec4f(y + vec4(0u, 1, 2, 3) < vec4(end));
    }
    return sum;
}

// The same sum, with the shared one for each segment that lies wholly within the rows.
fn add_window(column: Column, start: u32, end: u32) -> vec4f {
    let step = column.segment_height;
    // The mirrored image has a period of two heights, in which each row occurs twice.
    let doubles = (end - start) / (2 * column.height);
    let first = start + doubles * 2 * column.height;
    var sum = vec4f();
    for (var segment = 0u; doubles > 0 && segment * step < column.height; segment++) {
        sum += f32(2 * doubles) * segment_sums[segment][column.x % COLUMNS];
    }
    // The other rows cross up to three copies of the image, every second one upside down.
    for (var copy = first / column.height; copy * column.height < end; copy++) {
        let top = copy * column.height;
        var rows = vec2(max(first, top), min(end, top + column.height)) - top;
        if copy % 2 == 1 {
            rows = column.height - rows.yx;
        }
        let first_whole = (rows.x + step - 1) / step;
        let end_whole = max(rows.y / step, first_whole);
        for (var segment = first_whole; segment < end_whole; segment++) {
            sum += segment_sums[segment][column.x % COLUMNS];
        }
        sum += add_rows(column, rows.x, min(first_whole * step, rows.y));
        sum += add_rows(column, end_whole * step, rows.y);
    }
    return sum;
}

@compute @workgroup_size(COLUMNS, SEGMENTS)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = params.channels[id.z];
    let height = u32(channel.size.y);
    // The window takes this many whole rows on each side, and a fraction of the next.
    let whole_radius = u32(channel.down.radius);
    let fraction = fract(channel.down.radius);
    let column = Column(id.x, channel.size.x, id.z, height, 4 * ((height + 4 * SEGMENTS - 1) / (4 * SEGMENTS)));
    let first = id.y * column.segment_height;
    let end = select(0, min(first + column.segment_height, height), i32(id.x) * 4 < channel.size.x);

    segment_sums[id.y][id.x % COLUMNS] = add_rows(column, first, end);
    workgroupBarrier();
    if first >= end {
        return;
    }

    // The mirrored image repeats, so moving down by whole periods keeps positions above zero.
    let centre = 2 * height * (whole_radius / (2 * height) + 1);
    let top = centre - whole_radius;
    let bottom = centre + whole_radius + 1;
    let scale = 1 / (f32(bottom - top) + 2 * fraction);
    var window = add_window(column, first + top, first + bottom);
    var above = load_rows(column, first + top - 1)[0];
    for (var y = first; y < end; y += 4) {
        let leaving = load_rows(column, y + top);
        let entering = load_rows(column, y + bottom);
        let change = entering - leaving;
        let second = window + change[0];
        let third = second + change[1];
        let fourth = third + change[2];
        let partial = mat4x4(above, leaving[0], leaving[1], leaving[2]) + entering;
        let sums = mat4x4(window, second, third, fourth) + fraction * partial;
        store_block(id.z, vec2i(vec2(y, 4 * id.x)), transpose(scale * sums));
        window = fourth + change[3];
        above = leaving[3];
    }
}
