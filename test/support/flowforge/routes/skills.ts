import type { Model } from '../../../../plugins/flowforge/api/types.js';
import { byName, type Handlers, newRow, one, slugOf, where } from '../workspace.js';

/** Stands in for skills.sh and GitHub. */
const MARKETPLACE = [
  {
    repo: 'example/code-review',
    name: 'Code review',
    description: 'Reviews a diff.',
    body: 'Read the tests first.',
  },
  {
    repo: 'example/refunds',
    name: 'Refund policy',
    description: 'When to refund.',
    body: 'Refund within 30 days.',
  },
].map((skill) => ({ ...skill, path: 'SKILL.md' }));

export const skillRoutes = {
  listSkills(workspace, { query: { search = '', source, ...filter } }) {
    const skills = where(workspace.skills, filter)
      .filter((skill) => contains(skill.name, search))
      .filter(
        (skill) => !source || (source === 'external' ? skill.source !== 'local' : skill.source === source),
      )
      .sort((a, b) => b.usage_count - a.usage_count || byName(a, b));
    return { skills, total: skills.length };
  },
  searchMarketplace(_, { query }) {
    const results = MARKETPLACE.filter((skill) => contains(skill.name, query.q))
      .slice(0, query.limit)
      .map(({ repo, name, description }) => ({
        external_id: repo,
        name,
        description,
        source: 'skills_sh' as const,
        repo,
        install_count: 1,
        preview_url: null,
      }));
    return { results, total: results.length };
  },
  previewSkill(_, { query }) {
    const file = one(MARKETPLACE, query, 'Skill file');
    return {
      ...file,
      frontmatter: { name: file.name },
      raw_content: `---\nname: ${file.name}\n---\n${file.body}`,
    };
  },
  importSkill({ skills }, { body: { repo, path, ...body } }) {
    const file = one(MARKETPLACE, { repo, path }, 'Skill file');
    const name = body.name_override ?? file.name;
    const skill: Model<'Skill'> = {
      ...newRow(),
      name,
      slug: slugOf(name, skills),
      description: file.description,
      category: body.category ?? null,
      icon: null,
      version: 1,
      function_config: {},
      tools_config: [],
      usage_count: 0,
      is_builtin: false,
      is_active: true,
      tags: body.tags ?? [],
      source: body.source ?? 'skills_sh',
      instructions: file.body,
      source_metadata: { repo, path },
      created_by_user_id: null,
    };
    skills.push(skill);
    return skill;
  },
} satisfies Handlers;

function contains(text: string, part: string): boolean {
  return text.toLowerCase().includes(part.toLowerCase());
}
