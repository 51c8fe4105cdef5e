import { repairView } from "../parts/repair.js";

export const under = "/segments";
export const routes = { "/repairs/:id": ({ id }) => repairView(id) };
