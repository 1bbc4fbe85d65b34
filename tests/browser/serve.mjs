import readline from 'node:readline';

// Answers each JSON line on stdin with one on stdout, until stdin ends.
export async function serve(answer) {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).catch((error) => ({ failure: String(error) }));
    console.log(JSON.stringify(reply));
  }
}
