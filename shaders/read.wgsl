// Unpacks a frame of any format and alignment into an image.

@group(0) @binding(1) var result: Target;

@compute @workgroup_size(TILE.x, TILE.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = format.components[id.z];
    if any(first_sample(id) >= component.size) {
        return;
    }
    var values = decode(load_stored(component, id.xy));
    if format.premultiplied != 0 && component.channel != ALPHA {
        values *= decode(load_stored(format.components[0], id.xy)) / f32(format.max_code);
    }
    textureStore(result, id.xy, component.channel, values);
}
