// Applies a filter down the columns, and stores the result transposed: run twice, it has filtered
// both axes. It is for reductions, whose windows are too wide for a tile.
//
// A reduction has few results, so several invocations share each window to keep the GPU busy.

var<workgroup> partial_sums: array<Sums, WORKGROUP>;

// Stores one column of a block if it belongs to the channel.
fn store_column(index: u32, first_layer: u32, interleaved: i32, first_row: i32, values: vec4f) {
    let places = interleaving(index);
    let x = interleaved / places.y;
    if interleaved % places.y == places.x && x < params.channels[index].size.x {
        store_quad(first_layer + index, vec2(first_row / 4, x), values, MAX_NARROW);
    }
}

// Adds what the other invocations have of the same window, and stores the block.
fn store_sums(plane: Plane, first_layer: u32, corner: vec2i, thread: u32, own: Sums) {
    let quads = WORKGROUP / plane.segments;
    var sums = own;
    for (var other = thread + quads; other < WORKGROUP; other += quads) {
        sums = Sums(sums.values + partial_sums[other].values, sums.totals + partial_sums[other].totals);
    }
    let columns = transpose(normalised(sums));
    for (var member = 0u; member < plane.count; member++) {
        for (var lane = 0; lane < 4; lane++) {
            store_column(plane.channels[member], first_layer, 4 * corner.x + lane, corner.y, columns[lane]);
        }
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
    let stores = is_inside && thread < quads;

    var terms: Terms;
    if is_inside {
        terms = sum_down(first, corner, thread / quads, plane.segments);
        partial_sums[thread] = terms.samples;
    }
    workgroupBarrier();
    if stores {
        store_sums(plane, 0, corner, thread, terms.samples);
    }
    // The workgroup's memory has room for one term at a time.
    if IS_WEIGHTED {
        workgroupBarrier();
        partial_sums[thread] = terms.weights;
        workgroupBarrier();
        if stores {
            store_sums(plane, params.first_weight_layer, corner, thread, terms.weights);
        }
    }
}
