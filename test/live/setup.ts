/** Without a URL the plugin would fall back to its default address, which nobody chose to test. */
export default function requireServer(): void {
  const unset = ['FLOWFORGE_API_URL', 'FLOWFORGE_API_KEY'].filter((name) => !process.env[name]?.trim());
  if (unset.length === 0) return;
  console.error(`The live tests read from a real FlowForge server. Set ${unset.join(' and ')} to run them.`);
  process.exit(2);
}
