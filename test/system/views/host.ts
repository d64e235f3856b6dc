/** A host for one view, in the browser. It is the official bridge, with the spec's policy around a sandboxed frame. */
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** What the view has asked of its host, other than to call a tool. */
const asked = [];

function policyOf({ connectDomains = [], resourceDomains = [] } = {}) {
  const [connect, resources] = [connectDomains.join(" "), resourceDomains.join(" ")];
  return (
    `default-src 'none'; script-src 'unsafe-inline' ${resources}; style-src 'unsafe-inline' ${resources}; ` +
    `img-src data: ${resources}; connect-src ${connect || "'none'"}`
  );
}

async function show({ text, _meta }, hostContext, isStrict) {
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" });
  frame.style = `display: block; width: 100%; border: 0; height: ${hostContext.containerDimensions?.height ?? 0}px`;
  document.body.append(frame);
  const capabilities = { serverTools: {}, openLinks: {}, message: { text: {} }, updateModelContext: { text: {} } };
  const bridge = new AppBridge(null, { name: "test", version: "1" }, capabilities, { hostContext });
  bridge.oncalltool = ({ name, arguments: args }) => globalThis.callTool({ name, arguments: args });
  bridge.onopenlink = bridge.onmessage = bridge.onupdatemodelcontext = async (params) => (asked.push(params), {});
  bridge.onsizechange = ({ height }) => {
    if (!hostContext.containerDimensions?.height) frame.style.height = `${height}px`;
  };
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  const policy = `<meta http-equiv="Content-Security-Policy" content="${policyOf(_meta.ui.csp)}">`;
  frame.srcdoc = isStrict ? text.replace("<head>", `<head>${policy}`) : text;
  await initialized;
  Object.assign(globalThis, { bridge });
}

Object.assign(globalThis, { show, asked });
