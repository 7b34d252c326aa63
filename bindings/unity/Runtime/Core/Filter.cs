using System.Linq;
using Retake.Interop;
using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>What a recording or a clip keeps. Its settings combine, and an event goes with its subject.</summary>
    public sealed unsafe class Filter
    {
        /// <summary>Keeps only these components.</summary>
        public string[] OnlyComponents { get; set; }

        /// <summary>Drops these components.</summary>
        public string[] WithoutComponents { get; set; }

        /// <summary>Keeps only the entities with these templates or in <see cref="OnlyEntities"/>, and their descendants.</summary>
        public string[] OnlyTemplates { get; set; }

        /// <summary>Drops the entities with these templates, and their descendants.</summary>
        public string[] WithoutTemplates { get; set; }

        /// <summary>See <see cref="OnlyTemplates"/>.</summary>
        public Entity[] OnlyEntities { get; set; }

        /// <summary>Drops these entities and their descendants.</summary>
        public Entity[] WithoutEntities { get; set; }

        /// <summary>Keeps only what everyone may see.</summary>
        public bool Public { get; set; }

        /// <summary>Keeps only what the player with this number may see.</summary>
        public ulong? SeenBy { get; set; }

        /// <summary>The other players on the team of <see cref="SeenBy"/>.</summary>
        public ulong[] Teammates { get; set; }

        internal static retake_filter* ToNative(Filter filter, Arena arena) => filter == null ? null : arena.Array(new retake_filter
        {
            size = (nuint)sizeof(retake_filter),
            only_components = arena.Texts(filter.OnlyComponents),
            without_components = arena.Texts(filter.WithoutComponents),
            only_templates = arena.Texts(filter.OnlyTemplates),
            without_templates = arena.Texts(filter.WithoutTemplates),
            only_entities = arena.Array(filter.OnlyEntities?.Select(entity => entity.Id).ToArray()),
            only_entity_count = (nuint)(filter.OnlyEntities?.Length ?? 0),
            without_entities = arena.Array(filter.WithoutEntities?.Select(entity => entity.Id).ToArray()),
            without_entity_count = (nuint)(filter.WithoutEntities?.Length ?? 0),
            teammates = arena.Array(filter.Teammates),
            teammate_count = (nuint)(filter.Teammates?.Length ?? 0),
            view = filter.Public ? RETAKE_VIEW_PUBLIC : filter.SeenBy.HasValue ? RETAKE_VIEW_SEEN_BY : RETAKE_VIEW_EVERYTHING,
            owner = filter.SeenBy ?? 0,
        });
    }
}
