// The inverse of packing.py.

async function unpackBytes(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpackJson(base64) {
  return JSON.parse(new TextDecoder().decode(await unpackBytes(base64)));
}

async function unpackFloats(base64) {
  const planes = await unpackBytes(base64);
  const count = planes.length / 4;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 4; plane++) {
    for (let index = 0; index < count; index++) bytes[4 * index + plane] = planes[plane * count + index];
  }
  return new Float32Array(bytes.buffer);
}

// Returns a data set's per-example scores. An example is identified by its index in `ids`.
async function unpackScores(dataset) {
  const packed = dataset.scores;
  const [values, ids, slicesByField] = await Promise.all([unpackFloats(packed.values), unpackJson(packed.ids), unpackJson(packed.slices)]);
  return {
    ids,
    isInSlice: (example, slice) => slicesByField.some((slices) => slices[example] === slice),
    getValues(column, system) {
      const row = dataset.columns.indexOf(column) * dataset.systems.length + dataset.systems.indexOf(system);
      return values.subarray(row * ids.length, (row + 1) * ids.length);
    },
  };
}
