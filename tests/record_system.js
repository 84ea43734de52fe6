// A stand-in for a record system, on loopback: node tests/record_system.js PORT JOURNAL [SEED]
// Medplum's server frames, parses and acknowledges. This files each document once, in a journal of JSON lines.
// With a SEED it kills itself now and then: before it files a message, after, or once it has answered.
const fs = require("node:fs");
const { Hl7Server } = require("@medplum/hl7");

const [port, journal, seed] = process.argv.slice(2);
const file = fs.openSync(journal, "a+");
const earlier = fs.readFileSync(file, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
const filed = new Set(earlier.map((entry) => entry.key));

let state = Number(seed);
function perhapsDie() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  if (seed && state / 2 ** 32 < 0.015) process.kill(process.pid, "SIGKILL");
}

const server = new Hl7Server((connection) => {
  connection.addEventListener("message", ({ message }) => {
    const get = (segment, field, component = 1) => message.getSegment(segment)?.getComponent(field, component) ?? "";
    const [event, document, record] = [get("MSH", 9, 2), get("TXA", 12), get("PID", 3)];
    const key = `${event} ${document}`;
    const entry = {
      key, event, document, record,
      repeat: filed.has(key),
      parent: get("TXA", 13),
      name: [get("PID", 5), get("PID", 5, 2)],
      completion: get("TXA", 17),
      lines: message.getAllSegments("OBX").map((each) => each.getField(5)?.toString() ?? ""),
      raw: message.toString(),
    };
    perhapsDie();
    fs.writeSync(file, JSON.stringify(entry) + "\n");
    filed.add(key);
    perhapsDie();
    connection.send(message.buildAck());
    perhapsDie();
  });
});
server.start({ host: "127.0.0.1", port: Number(port) });
server.server.once("listening", () => console.log(`Listening on 127.0.0.1:${server.server.address().port}`));
