// Rounds an image and packs it into a frame whose rows start at whole words. It fills the
// padding too, so that no byte of the frame keeps what was there before.
//
// The frame may be in host memory, where every access crosses the bus. So a workgroup puts one
// span of one row together in workgroup memory, and then writes each word once and in order.

const WORKGROUP = 128u;

// A span has a texel for each invocation: up to four pixels of eight bytes.
const MAX_SPAN_WORDS = WORKGROUP * 8;

@group(0) @binding(1) var source: Image;
@group(1) @binding(0) var<storage, read_write> frame: array<u32>;

var<workgroup> span: array<atomic<u32>, MAX_SPAN_WORDS>;

// Padding repeats the last row and the last sample.
fn load_texel(component: Component, texel: vec2u) -> vec4f {
    let last = component.size - 1;
    let values = textureLoad(source, min(vec2i(texel), vec2(last.x / 4, last.y)), component.channel, 0);
    return select(values, vec4(values[last.x % 4]), 4 * i32(texel.x) + vec4(0, 1, 2, 3) > vec4(last.x));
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
    for (var index = plane.components.x; index < plane.components.y; index++) {
        let component = format.components[index];
        let at = sample_addresses(component, thread);
        if at.x < bytes {
            let first_texel = start / (4 * component.step);
            let values = scale * load_texel(component, vec2(first_texel + thread, group.y));
            if format.weighted != 0 && component.channel == ALPHA {
                // Below a quarter, alpha rounds to nothing and the colour is free.
                scale = max_code / max(values, vec4(0.25));
            }
            let codes = vec4u(clamp(values + 0.5, vec4(0.0), vec4(max_code)));
            let bits = select(vec4u(), codes << (format.shift + at % 4 * 8), at < vec4(bytes));
            atomicOr(&span[at.x / 4], bits.x);
            atomicOr(&span[at.y / 4], bits.y);
            atomicOr(&span[at.z / 4], bits.z);
            atomicOr(&span[at.w / 4], bits.w);
        }
    }
    workgroupBarrier();

    let address = row_address(group.z, group.y) + start;
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        frame[address / 4 + word] = atomicLoad(&span[word]);
    }
}
