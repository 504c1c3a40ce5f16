// Unpacks a frame of any format and alignment into an image.

@group(0) @binding(1) var result: Target;
@group(1) @binding(0) var<storage> frame: array<u32>;

// One more, for a span that starts inside a word.
var<workgroup> span: array<u32, MAX_SPAN_WORDS + 1>;

fn codes_at(first: vec4u) -> vec4f {
    var stored = vec4u();
    for (var byte = 0u; byte < format.sample_bytes; byte++) {
        let at = first + byte;
        let words = vec4(span[at.x / 4], span[at.y / 4], span[at.z / 4], span[at.w / 4]);
        stored |= ((words >> (at % 4 * 8)) & vec4(0xff)) << vec4(8 * byte);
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
    for (var index = plane.components.x; index < plane.components.y; index++) {
        let component = format.components[index];
        let at = sample_addresses(component, thread);
        if skew + at.x < bytes {
            let values = weight * codes_at(skew + at);
            textureStore(result, vec2(group.x * component.texels + thread, group.y), component.channel, values);
            if format.weighted != 0 && component.channel == ALPHA {
                weight = values / f32(format.max_code);
            }
        }
    }
}
