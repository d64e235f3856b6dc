import { withPlainmcp } from "plainmcp/next";

export default withPlainmcp({ typescript: { ignoreBuildErrors: true } });
