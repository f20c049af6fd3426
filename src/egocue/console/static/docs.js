// Lays out the OpenAPI description.

import { $, el } from "./dom.js";

const spec = await (await fetch("/openapi.json")).json();

const prose = (text = "") =>
  text.split("\n\n").map((part) => el("p", {}, part.split("`").map((bit, odd) => (odd % 2 ? el("code", {}, bit) : bit))));

/** A schema as one would write its type. */
function shape(schema = {}, indent = "") {
  if (schema.$ref) return shape(spec.components.schemas[schema.$ref.split("/").pop()], indent);
  if (schema.anyOf) return schema.anyOf.map((each) => shape(each, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((each) => JSON.stringify(each)).join(" | ");
  if (schema.items) return `[${shape(schema.items, indent)}]`;
  if (!schema.properties) return schema.format ?? schema.type ?? "";
  const fields = Object.entries(schema.properties).map(([name, field]) =>
    line(name, schema.required?.includes(name), field, `${indent}  `),
  );
  return `{\n${fields.join("\n")}\n${indent}}`;
}

function line(name, isRequired, schema, indent = "") {
  const usual = schema.default == null ? "" : ` = ${JSON.stringify(schema.default)}`;
  const remark = schema.description && !schema.$ref ? `  // ${schema.description}` : "";
  return `${indent}${name}${isRequired ? "" : "?"}: ${shape(schema, indent)}${usual}${remark}`;
}

const bodies = (label, { content = {} }) =>
  Object.entries(content).flatMap(([type, { schema }]) => [
    el("p", { class: "dim" }, `${label} ${type}`),
    shape(schema) && el("pre", {}, shape(schema)),
  ]);

function operation({ path, method, description, parameters = [], requestBody = {}, responses }) {
  const replies = Object.entries(responses).filter(([status]) => status < 300);
  return el(
    "li",
    {},
    el(
      "details",
      {},
      el("summary", {}, el("code", {}, `${method.toUpperCase()} ${path}`)),
      parameters.length > 0 && el("pre", {}, parameters.map((p) => line(p.name, p.required, p.schema)).join("\n")),
      bodies("Takes", requestBody),
      replies.flatMap(([status, reply]) =>
        reply.content ? bodies(`Gives ${status},`, reply) : el("p", { class: "dim" }, `Gives ${status}, with no body`),
      ),
    ),
    prose(description),
  );
}

const card = (title, ...children) => el("div", { class: "card" }, el("h2", {}, title), ...children);
const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => ({ path, method, ...details })),
);
const errors = Object.entries(operations[0].responses).filter(([status]) => status >= 400);

$("main").append(
  card(`${spec.info.title} ${spec.info.version}`, prose(spec.info.description)),
  ...[...new Set(operations.map(({ tags }) => tags[0]))].map((tag) =>
    card(tag, el("ul", {}, operations.filter(({ tags }) => tags[0] === tag).map(operation))),
  ),
  card("Errors", prose('Each has the body `{"detail": string}`.'), errors.map(([status, { description }]) => el("p", {}, `${status}: ${description}`))),
);
