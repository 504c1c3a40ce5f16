// Up to three of a plan's steps in one pass: one that reads neighbouring samples, then a formula,
// and then writing the frame. Whatever lies between them stays in registers.
//
// A workgroup makes a tile of four rows, one channel after another. An invocation makes a block.

// `Variant::source` adds `filter_block`, which calls the function of the first step.
override IS_SEPARABLE: bool;
override HAS_FORMULAS: bool;
// Whether the result goes to the output frame, and not to `result`.
override WRITES_FRAME: bool;

// What the first step does for a channel. REUSE takes the previous channel's block.
const SKIP = 0u;
const COMPUTE = 1u;
const REUSE = 2u;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    let plane = params.planes[group.z];
    let tile = vec2i(group.xy);
    let thread = i32(invocation);
    let first = params.channels[plane.channels.x];
    if any(tile * vec2(first.tile_width, 4) >= first.size) {
        return;
    }
    let is_needed = !IS_MASKED || is_near_mask(plane.channels.x, tile);

    var filtered = Block();
    var filtered_alpha = Block();
    var alpha = Block();
    for (var member = 0u; member < plane.count; member++) {
        let index = plane.channels[member];
        let channel = params.channels[index];
        let computes = is_needed && channel.action == COMPUTE;
        if IS_SEPARABLE && select(computes, is_needed && member == 0, READS_FRAME) {
            if !READS_FRAME {
                // Others may still be reading the previous channel's columns.
                workgroupBarrier();
            }
            filter_down(index, tile, thread);
        }
        let corner = vec2(tile.x * channel.tile_width + 4 * thread, 4 * tile.y);
        if 4 * thread >= channel.tile_width || corner.x >= channel.size.x {
            continue;
        }
        if computes {
            filtered = filter_block(index, tile, corner);
        } else if channel.action == SKIP {
            // This makes the x of RGBx opaque, for anyone who takes it for alpha.
            filtered = splat(f32(params.max_code));
        }
        var values = filtered;
        if HAS_FORMULAS {
            values = evaluate(channel.operations, corner, filtered, filtered_alpha);
        }
        if UNPREMULTIPLIES && index == ALPHA {
            filtered_alpha = filtered;
            alpha = values;
        }
        if WRITES_FRAME {
            put_block(index, corner, thread, values, alpha);
        } else {
            store_block(index, corner, values);
        }
    }
    if WRITES_FRAME {
        write_tile(group.z, tile, thread);
    }
}
