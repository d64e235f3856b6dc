import { Server } from "plainmcp";
import { bookSeat, listShows, seatMap, ticketSales } from "./box-office.js";

const server = new Server({ name: "theatre", version: "1.0.0" });
server.tool(listShows, { readOnly: true, title: "Coming shows", view: "table" });
server.tool(ticketSales, { readOnly: true, view: { chart: "line", x: "day", y: ["online", "atTheDoor"] } });
server.tool(seatMap, { readOnly: true, view: () => import("./seat-map.js") });
// Only the user books a seat, by pressing it in the view.
server.tool(bookSeat, { visibility: ["app"] });

export default server;
