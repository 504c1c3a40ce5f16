// Unpacks a frame of any format and alignment into an image.

@group(0) @binding(1) var result: Target;
@group(1) @binding(0) var<storage> frame: array<u32>;

// One more, for a span that starts inside a word.
var<workgroup> span: array<u32, MAX_SPAN_WORDS + 1>;

fn bytes_at(at: vec4u) -> vec4u {
    let words = vec4(span[at.x / 4], span[at.y / 4], span[at.z / 4], span[at.w / 4]);
    return (words >> (at % 4 * 8)) & vec4(0xff);
}

fn codes_at(at: vec4u) -> vec4f {
    var stored = bytes_at(at);
    if format.max_code > 0xff {
        stored |= bytes_at(at + 1) << vec4(8);
    }
    return vec4f((stored >> vec4(format.shift)) & vec4(format.max_code));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let plane = format.planes[group.z];
    let start = group.x * plane.span_bytes;
    if group.y >= plane.rows || start >= plane.row_bytes {
        return;
    }
    let address = row_address(group.z, group.y) + start;
    let skew = address % 4;
    let bytes = skew + min(plane.span_bytes, plane.row_bytes - start);
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        span[word] = frame[address / 4 + word];
    }
    workgroupBarrier();

    var weight = vec4(1.0);
    if format.weighted != 0 {
        let alpha = codes_at(skew + sample_addresses(format.components[ALPHA], thread));
        weight = alpha / f32(format.max_code);
    }
    for (var channel = 0u; channel < format.component_count; channel++) {
        let component = format.components[channel];
        let texel = vec2(group.x * component.texels + thread, group.y);
        if component.plane == group.z && thread < component.texels && i32(texel.x) * 4 < component.size.x {
            let codes = codes_at(skew + sample_addresses(component, thread));
            textureStore(result, texel, channel, select(codes * weight, codes, channel == ALPHA));
        }
    }
}
