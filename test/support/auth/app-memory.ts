import type { Message } from '../clients.js';

/** The part of an SDK client's `authProvider` that keeps what it learns, here in `saved`. */
export function appMemory(saved: Message) {
  const save = (name: string) => (value: unknown) => void Object.assign(saved, { [name]: value });
  return {
    clientInformation: () => saved.client,
    saveClientInformation: save('client'),
    tokens: () => saved.tokens,
    saveTokens: save('tokens'),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: save('verifier'),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: save('discovery'),
  };
}
