// Applies a filter down the columns, and stores the result transposed: run twice, it has filtered
// both axes. It is for reductions, whose windows are too wide for a tile.
//
// A reduction has few results, so several invocations share each window to keep the GPU busy.

var<workgroup> partial_sums: array<Sums, WORKGROUP>;

// Stores one column of a block if it belongs to the channel.
fn store_column(index: u32, interleaved: i32, first_row: i32, values: vec4f) {
    let places = interleaving(index);
    let x = interleaved / places.y;
    if interleaved % places.y == places.x && x < params.channels[index].size.x {
        store_quad(index, vec2(first_row / 4, x), values, MAX_NARROW);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let plane = params.planes[group.z];
    let first = plane.channels.x;
    let quads = WORKGROUP / plane.segments;
    let corner = vec2i(vec2(group.x * quads + thread % quads, 4 * group.y));
    let size = params.channels[first].size;
    let is_inside = 4 * corner.x < size.x * interleaving(first).y && corner.y < size.y;

    var sums: Sums;
    if is_inside {
        sums = sum_down(first, corner, thread / quads, plane.segments);
        partial_sums[thread] = sums;
    }
    workgroupBarrier();
    if !is_inside || thread >= quads {
        return;
    }
    for (var other = thread + quads; other < WORKGROUP; other += quads) {
        sums = Sums(sums.values + partial_sums[other].values, sums.totals + partial_sums[other].totals);
    }
    let columns = transpose(normalised(sums));
    for (var member = 0u; member < plane.count; member++) {
        for (var lane = 0; lane < 4; lane++) {
            store_column(plane.channels[member], 4 * corner.x + lane, corner.y, columns[lane]);
        }
    }
}
