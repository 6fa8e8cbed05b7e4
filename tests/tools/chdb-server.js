// ClickHouse's HTTP interface, as far as tests need it, in front of the embedded engine.
// Usage: node chdb-server.js PORT. The current folder has config.xml, and gets the data.
const http = require("http");
const { Session } = require("chdb");

const session = new Session("data?config-file=config.xml");
session.query("SET max_threads = 1, max_memory_usage = 2000000000");

// One session serves all requests, and readonly could not be undone.
const skipped = ["query_id", "wait_end_of_query", "readonly"];

http.createServer((request, reply) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
        const query = Buffer.concat(chunks).toString();
        try {
            for (const [name, value] of new URLSearchParams(request.url.split("?")[1]))
                if (!skipped.includes(name)) session.query(`SET ${name} = ${value}`);
            reply.end(query ? session.query(query, "TabSeparated") : "Ok.\n");
        } catch (error) {
            reply.statusCode = 500;
            reply.end(error.message);
        }
    });
}).listen(Number(process.argv[2]), "127.0.0.1");
