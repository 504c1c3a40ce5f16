// Rounds a tile and packs it into a frame whose rows start at whole words. It fills the padding
// too, so that no byte of the frame keeps what was there before. Under a mask, it mixes the tile
// with the input frame.
//
// The frame may be in host memory, where every access crosses the bus. So a workgroup puts its
// tile together in workgroup memory, and then writes each word once and in order.

override IS_MASKED: bool;
override UNPREMULTIPLIES: bool;

// `MAX_TILE_BYTES` in passes/tile.rs.
const MAX_TILE_BYTES = 1024;

// For each byte of a row, its value in all four rows.
var<workgroup> tile_bytes: array<u32, MAX_TILE_BYTES>;

// Whether the mask can be above zero anywhere in a tile of the channel.
fn is_near_mask(index: u32, tile: vec2i) -> bool {
    let size = vec2(params.channels[index].tile_width, 4 * params.row_step) * params.components[index].subsampling;
    return all(vec2f(tile * size) < mask.extent.zw) && all(vec2f((tile + 1) * size) > mask.extent.xy);
}

fn encode(values: vec4f) -> vec4u {
    return vec4u(clamp(values + 0.5, vec4(0.0), vec4(f32(params.max_code)))) << vec4(params.shift);
}

// What to store for the four samples from `first` rightwards.
fn encode_quad(index: u32, first: vec2i, effect: vec4f, alpha: vec4f, opacity: vec4f) -> vec4u {
    var values = effect;
    if UNPREMULTIPLIES && index != ALPHA {
        let black = vec4(params.channels[index].black);
        values = select(values * (f32(params.max_code) / alpha), black, alpha < vec4(params.min_alpha));
    }
    if !IS_MASKED {
        return encode(values);
    }
    let last = params.components[index].size - 1;
    let stored = gather_stored(index, min(first.x + LANES, vec4(last.x)), min(first.y, last.y));
    // Not `mix`, which need not give exactly `values` at an opacity of one.
    let mixed = values + (1 - opacity) * (decode(stored) - values);
    return select(stored, encode(mixed), opacity > vec4(0.0));
}

fn put_block(index: u32, corner: vec2i, thread: i32, values: Block, alpha: Block) {
    var opacity = Block();
    if IS_MASKED {
        opacity = opacity_at(index, corner.x, corner.y + LANES);
    }
    let first = encode_quad(index, corner, values[0], alpha[0], opacity[0]);
    let second = encode_quad(index, corner + vec2(0, 1), values[1], alpha[1], opacity[1]);
    let third = encode_quad(index, corner + vec2(0, 2), values[2], alpha[2], opacity[2]);
    let fourth = encode_quad(index, corner + vec2(0, 3), values[3], alpha[3], opacity[3]);
    let component = params.components[index];
    let at = vec4u(component.offset + (4 * thread + LANES) * component.step) * SAMPLE_BYTES;
    // Packed 4:2:2 at an odd width has room for one more luma sample, which repeats the last.
    let is_spare = corner.x + LANES >= vec4(component.size.x);
    for (var byte = 0u; byte < SAMPLE_BYTES; byte++) {
        let shift = vec4(8 * byte);
        let bits = vec4(0xffu);
        let own = ((first >> shift) & bits) + ((second >> shift) & bits) * 0x100
            + ((third >> shift) & bits) * 0x10000 + ((fourth >> shift) & bits) * 0x1000000;
        let words = select(own, own.xxzz, is_spare);
        tile_bytes[at.x + byte] = words.x;
        tile_bytes[at.y + byte] = words.y;
        tile_bytes[at.z + byte] = words.z;
        tile_bytes[at.w + byte] = words.w;
    }
}

// Every invocation of the workgroup must call it.
fn write_tile(plane_index: u32, tile: vec2i, thread: i32) {
    let plane = params.planes[plane_index];
    let channel = params.channels[plane.channels.x];
    let span = channel.tile_width * params.components[plane.channels.x].step * i32(SAMPLE_BYTES);
    let bytes = min(span, plane.row_bytes - tile.x * span);
    let top = 4 * tile.y;
    let last = channel.size.y - 1;
    // A plane may have room for more rows than it holds. Those repeat the last.
    let end = select(top + 4, plane.rows, top + 4 > last);
    let start = placements.output.offsets[plane_index] + u32(tile.x * span);
    workgroupBarrier();
    for (var byte = 4 * thread; byte < bytes; byte += 4 * i32(WORKGROUP)) {
        let put = vec4(tile_bytes[byte], tile_bytes[byte + 1], tile_bytes[byte + 2], tile_bytes[byte + 3]);
        let rows = select(vec4u(), put, byte + LANES < vec4(bytes));
        for (var y = top; y < end; y++) {
            let row = (rows >> vec4(8 * u32(min(y, last) - top))) & vec4(0xff);
            let address = start + u32(frame_row(y)) * placements.output.strides[plane_index] + u32(byte);
            output[address / 4] = row.x | (row.y << 8) | (row.z << 16) | (row.w << 24);
        }
    }
}
