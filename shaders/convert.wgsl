// Turns a frame with the default planes into four bytes of RGB. Neighbouring invocations write
// neighbouring words, which the bus transfers fastest.

struct Conversion {
    // The format of the source.
    format: Format,
    // From its code values to the bytes of a pixel.
    matrix: mat4x4f,
    offset: vec4f,
    // How far a subsampled sample lies from its first pixel.
    site: vec2f,
    components: u32,
}

// This uses the binding that frame.wgsl declares for `format`, which this shader does not read.
@group(0) @binding(0) var<uniform> conversion: Conversion;
@group(2) @binding(0) var<storage, read_write> output: array<u32>;

const WORKGROUP = 128u;

fn load_code(component: Component, position: vec2i) -> f32 {
    let at = vec2u(clamp(position, vec2(0), component.size - 1));
    let row = placements.input.offsets[component.plane] + at.y * placements.input.strides[component.plane];
    let address = row + component.offset + at.x * component.step;
    let stored = input[address / 4] >> (address % 4 * 8);
    return f32((stored >> conversion.format.shift) & conversion.format.max_code);
}

fn interpolate(component: Component, pixel: vec2i) -> f32 {
    let is_subsampled = component.subsampling > vec2(1);
    if !any(is_subsampled) {
        return load_code(component, pixel);
    }
    let position = (vec2f(pixel) - select(vec2f(), conversion.site, is_subsampled)) / vec2f(component.subsampling);
    let first = vec2i(floor(position));
    let left = vec2(load_code(component, first), load_code(component, first + vec2(0, 1)));
    let right = vec2(load_code(component, first + vec2(1, 0)), load_code(component, first + 1));
    let rows = mix(left, right, fract(position.x));
    return mix(rows[0], rows[1], fract(position.y));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if i32(id.x) >= conversion.format.components[0].size.x {
        return;
    }
    var bytes = conversion.offset;
    for (var index = 0u; index < conversion.components; index++) {
        let component = conversion.format.components[index];
        bytes += conversion.matrix[component.channel] * interpolate(component, vec2i(id.xy));
    }
    let row = placements.output.offsets[0] + id.y * placements.output.strides[0];
    output[row / 4 + id.x] = pack4x8unorm(bytes / 255);
}
