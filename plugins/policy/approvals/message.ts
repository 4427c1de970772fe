// The webhook's body: the request as data, and as text for the incoming hook of Slack or Mattermost.
import { stringifyJson } from 'flowforge-mcp';
import { type ApprovalRequest, headingOf } from './view.js';

/** Chat tools split a message after about 4,000 characters, which would end the code block early. */
const MAX_BLOCK = 3000;

export function webhookBody(request: ApprovalRequest): string {
  return stringifyJson({
    type: 'approval.requested',
    timestamp: request.createdAt,
    text: chatText(request),
    // Slack would otherwise make a link of a bare domain, and fetch a preview of it.
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    ...request,
  });
}

/** All that others wrote stands in one code block. Arguments that do not fit are left out whole, never cut. */
function chatText(request: ApprovalRequest): string {
  const { id, argumentsText } = request;
  const heading = headingOf(request);
  const [whole, short] = [inert(`${heading}\n${argumentsText}`), inert(heading)];
  const block = [whole, short].find(({ length }) => length <= MAX_BLOCK);
  return [
    `A tool call needs approval: ${id}`,
    block && `\`\`\`\n${block}\n\`\`\``,
    block !== whole &&
      `The arguments are too long for this message. Read them first: \`flowforge-mcp approvals show ${id}\``,
    `\`flowforge-mcp approvals approve ${id}\` or \`flowforge-mcp approvals reject ${id}\``,
  ]
    .filter(Boolean)
    .join('\n');
}

/**
 * Writes as JSON escapes what a chat tool acts on even in a code block: a backtick, Slack's `<!channel>` and `&lt;`, an
 * `@name`, and what it would make a link of.
 */
function inert(text: string): string {
  return text.replace(
    /[`<>]|&(?=#?\w+;)|(?<![A-Za-z\d])@|:(?=\/\/)|(?<=\bwww)\./gi,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
