// Copies one plane between a texture and a buffer of packed bytes. An invocation handles one word.
// The version line and TO_TEXTURE are put before this text.

layout(local_size_x = 32, local_size_y = 8) in;

layout(std430, binding = 0) buffer Frame { uint words[]; };
// The plane's offset and stride in words, the bytes of a texel, and the number of rows.
layout(location = 0) uniform ivec4 placement;

#if TO_TEXTURE
layout(binding = 0) writeonly uniform image2D plane;
#else
layout(binding = 0) uniform highp sampler2D plane;
#endif

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    if (id.x >= placement.y || id.y >= placement.w) return;
    int index = placement.x + id.y * placement.y + id.x;
    int texels = 4 / placement.z;
    int bits = 8 * placement.z;

    // A row's last word may reach past the texture, where GL ignores a store, but a fetch is undefined.
#if TO_TEXTURE
    for (int i = 0; i < texels; i++) {
        imageStore(plane, ivec2(id.x * texels + i, id.y), unpackUnorm4x8(words[index] >> (bits * i)));
    }
#else
    uint word = 0u;
    for (int i = 0; i < texels; i++) {
        int x = min(id.x * texels + i, textureSize(plane, 0).x - 1);
        word = bitfieldInsert(word, packUnorm4x8(texelFetch(plane, ivec2(x, id.y), 0)), bits * i, bits);
    }
    words[index] = word;
#endif
}
