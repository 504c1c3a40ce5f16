// Evaluates a channel's formula: a list of operations, each with one operand. An operation that
// has two follows a SET_SECOND.

// `Opcode` in passes/formula.rs.
const SET = 0u;
const ADD = 1u;
const MULTIPLY = 2u;
const DIVIDE = 3u;
const SET_SECOND = 4u;
const MIX = 5u;

// `Source` there. The first three are the images.
const FRAME = 3u;
const FILTERED = 4u;
const FILTERED_ALPHA = 5u;

// `MIN_DIVISOR` in plan/formula.rs.
const MIN_DIVISOR = 1e-9;

fn quotient(a: Block, b: Block) -> Block {
    let least = vec4(MIN_DIVISOR);
    return Block(a[0] / max(b[0], least), a[1] / max(b[1], least), a[2] / max(b[2], least), a[3] / max(b[3], least));
}

fn load_frame_block(index: u32, corner: vec2i) -> Block {
    let last = params.components[index].size - 1;
    let x = min(corner.x + LANES, vec4(last.x));
    let y = min(corner.y + LANES, vec4(last.y));
    return Block(gather_frame(index, x, y.x), gather_frame(index, x, y.y), gather_frame(index, x, y.z), gather_frame(index, x, y.w));
}

// An entry is an opcode, and its operand's source, channel and scale. `filtered` is what the pass's
// step gave for this channel.
fn evaluate(operations: vec2u, corner: vec2i, filtered: Block, filtered_alpha: Block) -> Block {
    var value = filtered;
    var second = Block();
    for (var at = operations.x; at < operations.y; at++) {
        let entry = params.entries[at];
        var operand = splat(1);
        switch entry.y {
            case 0: { operand = load_block(source0, entry.z, corner); }
            case 1: { operand = load_block(source1, entry.z, corner); }
            case 2: { operand = load_block(source2, entry.z, corner); }
            case FRAME: { operand = load_frame_block(entry.z, corner); }
            case FILTERED: { operand = filtered; }
            case FILTERED_ALPHA: { operand = filtered_alpha; }
            default: {}
        }
        operand *= bitcast<f32>(entry.w);
        switch entry.x {
            case SET: { value = operand; }
            case ADD: { value += operand; }
            case MULTIPLY: { value = product(value, operand); }
            case DIVIDE: { value = quotient(value, operand); }
            case SET_SECOND: { second = operand; }
            case MIX: { value += product(second, operand - value); }
            default: {
                let share = Block(saturate(value[0]), saturate(value[1]), saturate(value[2]), saturate(value[3]));
                value = operand + product(share, second - operand);
            }
        }
    }
    return value;
}
