// Reads what packing.py wrote. Each array comes back as a list of typed rows.

export async function unpack(base64) {
  const text = atob(base64);
  const compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const newline = bytes.indexOf(10);
  const binary = bytes.subarray(newline + 1);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, newline)), (_, value) =>
    Array.isArray(value?.packed) && typeof value.packed[0] === "number"
      ? decode(value, binary)
      : value,
  );
}

function decode({ packed: [offset, planes, rows, length], low, step }, binary) {
  let level = 0;
  return Array.from({ length: rows }, (_, row) => {
    const values = new Float64Array(length);
    for (let i = 0; i < length; i++) {
      let folded = 0;
      for (let plane = planes - 1; plane >= 0; plane--) {
        folded = folded * 256 + binary[offset + (plane * rows + row) * length + i];
      }
      level += folded % 2 ? -(folded + 1) / 2 : folded / 2;
      values[i] = !low ? level : level ? low[row] + (level - 1) * step[row] : NaN;
    }
    return values;
  });
}
