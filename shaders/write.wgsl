// Rounds an image and packs it into a frame whose rows start at whole words. It fills the
// padding too, so that no byte of the frame keeps what was there before.

@group(0) @binding(1) var source: Image;
@group(1) @binding(0) var<storage, read_write> frame: array<u32>;

var<workgroup> span: array<atomic<u32>, MAX_SPAN_WORDS>;

fn load_texel(channel: u32, texel: vec2u) -> vec4f {
    let size = format.components[channel].size;
    return load_samples(source, channel, size, first_sample(vec3(texel, 0)));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let plane = format.planes[group.z];
    let start = group.x * plane.span_bytes;
    if group.y >= plane.rows || start >= plane.row_bytes {
        return;
    }
    let bytes = min(plane.span_bytes, plane.row_bytes - start);
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        atomicStore(&span[word], plane.filler);
    }
    workgroupBarrier();

    let max_code = f32(format.max_code);
    var scale = vec4(1.0);
    if format.weighted != 0 {
        // Below a quarter, alpha rounds to nothing and the colour is free.
        let alpha = load_texel(ALPHA, vec2(group.x * WORKGROUP + thread, group.y));
        scale = max_code / max(alpha, vec4(0.25));
    }
    for (var channel = 0u; channel < format.component_count; channel++) {
        let component = format.components[channel];
        let at = sample_addresses(component, thread);
        if component.plane == group.z && at.x < bytes {
            let values = load_texel(channel, vec2(group.x * component.texels + thread, group.y));
            let straight = select(values * scale, values, channel == ALPHA);
            let codes = vec4u(clamp(straight + 0.5, vec4(0.0), vec4(max_code)));
            let bits = codes << (format.shift + at % 4 * 8);
            for (var lane = 0; lane < 4 && at[lane] < bytes; lane++) {
                atomicOr(&span[at[lane] / 4], bits[lane]);
            }
        }
    }
    workgroupBarrier();

    let address = row_address(group.z, group.y) + start;
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        frame[address / 4 + word] = atomicLoad(&span[word]);
    }
}
