// Unpacks a frame of any format and alignment into an image.

@group(0) @binding(1) var result: Target;
@group(1) @binding(0) var<storage> frame: array<u32>;

fn load_codes(component: Component, texel: vec2u) -> vec4f {
    // The last texel of a row may have more lanes than the row has samples left.
    let last = component.offset + u32(component.size.x - 1) * component.step;
    let first_bytes = row_address(component.plane, texel.y) + min(sample_addresses(component, texel.x), vec4(last));
    var stored = vec4u();
    for (var byte = 0u; byte < format.sample_bytes; byte++) {
        let at = first_bytes + byte;
        let words = vec4(frame[at.x / 4], frame[at.y / 4], frame[at.z / 4], frame[at.w / 4]);
        stored |= ((words >> (at % 4 * 8)) & vec4(0xff)) << vec4(8 * byte);
    }
    return vec4f((stored >> vec4(format.shift)) & vec4(format.max_code));
}

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = format.components[id.z];
    if any(first_sample(id) >= component.size) {
        return;
    }
    var values = load_codes(component, id.xy);
    if format.weighted != 0 && component.channel != ALPHA {
        values *= load_codes(format.components[0], id.xy) / f32(format.max_code);
    }
    textureStore(result, id.xy, component.channel, values);
}
