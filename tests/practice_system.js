// Sends each file as one message with Medplum's client, on loopback, and prints each answer's code and text:
// node tests/practice_system.js PORT FILE...
const fs = require("node:fs");
const { Hl7Message } = require("@medplum/core");
const { Hl7Client } = require("@medplum/hl7");

(async () => {
  const [port, ...files] = process.argv.slice(2);
  const client = new Hl7Client({ host: "127.0.0.1", port: Number(port) });
  for (const file of files) {
    const answer = (await client.sendAndWait(Hl7Message.parse(fs.readFileSync(file, "utf8")))).getSegment("MSA");
    console.log([1, 2, 3].map((field) => answer.getField(field)?.toString() ?? "").join(" ").trim());
  }
  await client.close();
})();
