// ClickHouse's HTTP interface, as far as tests need it, in front of the embedded engine.
// Usage: node chdb-server.js PORT. The data goes in the current folder.
const http = require("http");
const { Session } = require("chdb");

const session = new Session("data");
session.query("SET max_threads = 1, max_memory_usage = 2000000000");

http.createServer((request, reply) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
        const query = Buffer.concat(chunks).toString();
        try {
            reply.end(query ? session.query(query, "TabSeparated") : "Ok.\n");
        } catch (error) {
            reply.statusCode = 500;
            reply.end(error.message);
        }
    });
}).listen(Number(process.argv[2]), "127.0.0.1");
