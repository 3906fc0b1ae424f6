/*
 * relay.js PROGRAM MODE: connects the protocol's own client to `PROGRAM mcp`. Each line of input is
 * a JSON list of a method of that client and its argument, and each line of output its result.
 */
/* eslint-env node */
"use strict";

const readline = require("node:readline");
const {Client} = require("@modelcontextprotocol/client");
const {StdioClientTransport} = require("@modelcontextprotocol/client/stdio");

async function relay(program, mode) {
  const versionNegotiation = {mode: mode === "legacy" ? mode : {pin: mode}};
  const client = new Client({name: "tests", version: "1"}, {versionNegotiation});
  const server = {command: program, args: ["mcp"], env: process.env};
  await client.connect(new StdioClientTransport(server));
  for await (const line of readline.createInterface({input: process.stdin})) {
    const [method, argument] = JSON.parse(line);
    console.log(JSON.stringify(await client[method](argument)));
  }
  await client.close();
}

relay(...process.argv.slice(2));
