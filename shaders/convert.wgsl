// Turns a frame with the default planes into four bytes of RGB. Neighbouring invocations write
// neighbouring words, which the bus transfers fastest.

// The entries start with what one code of each channel adds to the bytes of a pixel. Then follow
// the bytes for all codes zero, and how far a subsampled sample lies from its first pixel.
const OFFSET = 4;
const SITE = 5;

fn load_code(component: Component, position: vec2i) -> f32 {
    let at = clamp(position, vec2(0), component.size - 1);
    let address = input_row_start(component, at.y) + u32(component.offset + at.x * component.step) * SAMPLE_BYTES;
    let stored = input[address / 4] >> (address % 4 * 8);
    return f32((stored >> params.shift) & params.max_code);
}

fn interpolate(component: Component, pixel: vec2i) -> f32 {
    let is_subsampled = component.subsampling > vec2(1);
    if !any(is_subsampled) {
        return load_code(component, pixel);
    }
    let site = select(vec2f(), bitcast<vec2f>(params.entries[SITE].xy), is_subsampled);
    let position = (vec2f(pixel) - site) / vec2f(component.subsampling);
    let first = vec2i(floor(position));
    let left = vec2(load_code(component, first), load_code(component, first + vec2(0, 1)));
    let right = vec2(load_code(component, first + vec2(1, 0)), load_code(component, first + 1));
    let rows = mix(left, right, fract(position.x));
    return mix(rows[0], rows[1], fract(position.y));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if i32(id.x) >= params.frame_size.x {
        return;
    }
    var bytes = bitcast<vec4f>(params.entries[OFFSET]);
    for (var index = 0u; index < params.planes[0].count; index++) {
        bytes += bitcast<vec4f>(params.entries[index]) * interpolate(params.components[index], vec2i(id.xy));
    }
    let row = placements.output.offsets[0] + id.y * placements.output.strides[0];
    output[row / 4 + id.x] = pack4x8unorm(bytes / 255);
}
