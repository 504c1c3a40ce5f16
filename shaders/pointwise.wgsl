// Evaluates a formula for each channel: a value that starts at zero and goes through a list of
// operations, whose operands are constants or the sources' samples at the same position.

const ADD = 0u;
const MULTIPLY = 1u;
const DIVIDE = 2u;

struct Operand {
    // Any index past the three sources stands for the constant 1.
    source: u32,
    channel: u32,
    scale: f32,
}

struct Operation {
    opcode: u32,
    min_divisor: f32,
    a: Operand,
    b: Operand,
}

struct Formulas {
    channels: array<ChannelList, 4>,
    operations: array<Operation>,
}

@group(0) @binding(0) var<storage> params: Formulas;
@group(0) @binding(1) var source0: Image;
@group(0) @binding(2) var source1: Image;
@group(0) @binding(3) var source2: Image;
@group(0) @binding(4) var result: Target;

fn load(operand: Operand, texel: vec2u) -> vec4f {
    switch operand.source {
        case 0: { return operand.scale * textureLoad(source0, texel, operand.channel, 0); }
        case 1: { return operand.scale * textureLoad(source1, texel, operand.channel, 0); }
        case 2: { return operand.scale * textureLoad(source2, texel, operand.channel, 0); }
        default: { return vec4(operand.scale); }
    }
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let channel = params.channels[id.z];
    if any(first_sample(id) >= channel.size) {
        return;
    }
    var value = vec4f();
    for (var index = channel.start; index < channel.end; index++) {
        let operation = params.operations[index];
        let a = load(operation.a, id.xy);
        switch operation.opcode {
            case ADD: { value += a; }
            case MULTIPLY: { value *= a; }
            case DIVIDE: { value /= max(a, vec4(operation.min_divisor)); }
            default: { value = mix(value, a, load(operation.b, id.xy)); }
        }
    }
    textureStore(result, id.xy, id.z, value);
}
