using System;
using System.Runtime.InteropServices;
using Retake.Interop;
using static Retake.Interop.Native;

namespace Retake
{
    public sealed unsafe partial class World
    {
        /// <summary>Adds or replaces a component.</summary>
        public void Set<T>(Layout<T> layout, Entity entity, T row) where T : unmanaged =>
            Check(retake_world_set(Handle, layout.Handle, (ulong*)&entity, 0, &row, 0, 1));

        /// <summary>Sets a component on many entities in one native call. A refused row does not stop the others.</summary>
        public void Set<T>(Layout<T> layout, ReadOnlySpan<Entity> entities, ReadOnlySpan<T> rows) where T : unmanaged
        {
            CheckLength(entities, rows.Length);
            fixed (Entity* ids = entities)
            fixed (T* start = rows)
            {
                Check(retake_world_set(Handle, layout.Handle, (ulong*)ids, 0, start, 0, (nuint)entities.Length));
            }
        }

        /// <summary>Sets a component on many entities from the fields of objects.</summary>
        public void Set(ObjectLayout layout, ReadOnlySpan<Entity> entities, ReadOnlySpan<object> objects)
        {
            CheckLength(entities, objects.Length);
            objects = objects.Slice(0, entities.Length);
            using var rows = new Rented<byte>(layout.PackedSize(objects));
            fixed (Entity* ids = entities)
            fixed (byte* start = rows.Items)
            {
                layout.Pack(objects, start, rows.Items.Length);
                Check(retake_world_set(Handle, layout.Handle, (ulong*)ids, 0, start, 0, (nuint)entities.Length));
            }
        }

        /// <summary>Reads an entity's component as it is recorded, if it has it.</summary>
        public bool TryGet<T>(Layout<T> layout, Entity entity, out T row) where T : unmanaged =>
            TryRead(null, layout, entity, out row);

        /// <summary>Reads a component of many entities. The row of one that lacks it is left alone.</summary>
        /// <remarks>Without <paramref name="found"/>, which gets a flag for each entity, that is an error.</remarks>
        public void Get<T>(Layout<T> layout, ReadOnlySpan<Entity> entities, Span<T> rows, Span<bool> found = default)
            where T : unmanaged => Read(null, layout, entities, rows, found);

        /// <summary>Reads a component into the fields of objects. Those whose entity lacks it are left alone.</summary>
        public void Get(ObjectLayout layout, ReadOnlySpan<Entity> entities, ReadOnlySpan<object> objects) =>
            ReadObjects(null, layout, entities, objects);

        /// <summary>Removes a component by name, if the entity has it.</summary>
        public void Remove(Entity entity, string component)
        {
            using var name = new Utf8(component);
            Check(retake_world_remove(Handle, entity.Id, name));
        }

        /// <summary>Adds an event to this tick. It follows the audience of its subject, if it has one.</summary>
        public void Emit<T>(Layout<T> layout, T row, Entity subject = default) where T : unmanaged
        {
            Check(retake_world_emit(Handle, layout.Handle, subject.Id, &row));
            hasOpenEvents = true;
        }

        /// <summary>Sets some fields of a component from a JSON object, as the text format writes them.</summary>
        public void SetJson(Entity entity, string component, string json)
        {
            using var name = new Utf8(component);
            using var fields = new Utf8(json);
            Check(retake_world_set_json(Handle, entity.Id, name, fields));
        }

        /// <summary>An entity's component as a JSON object, or null if it lacks it.</summary>
        public string GetJson(Entity entity, string component)
        {
            using var name = new Utf8(component);
            retake_buffer json;
            return Found(retake_world_get_json(Handle, entity.Id, name, &json)) ? TakeText(json) : null;
        }

        /// <summary>Adds an event from a JSON object. Fields that are not given hold their defaults.</summary>
        public void EmitJson(string name, string json, Entity subject = default)
        {
            using var text = new Utf8(name);
            using var fields = new Utf8(json);
            Check(retake_world_emit_json(Handle, text, subject.Id, fields));
            hasOpenEvents = true;
        }

        internal bool TryRead<T>(Playback clock, Layout<T> layout, Entity entity, out T row) where T : unmanaged
        {
            T read = default;
            bool found = false;
            Read(clock, layout, new ReadOnlySpan<Entity>(&entity, 1), &read, &found);
            row = read;
            return found;
        }

        internal void Read<T>(Playback clock, Layout<T> layout, ReadOnlySpan<Entity> entities, Span<T> rows, Span<bool> found)
            where T : unmanaged
        {
            CheckLength(entities, found.IsEmpty ? rows.Length : Math.Min(rows.Length, found.Length));
            fixed (T* start = rows)
            fixed (bool* flags = found)
            {
                Read(clock, layout, entities, start, flags);
            }
        }

        internal void ReadObjects(Playback clock, ObjectLayout layout, ReadOnlySpan<Entity> entities, ReadOnlySpan<object> objects)
        {
            CheckLength(entities, objects.Length);
            int size = layout.Definition.RowSize;
            using var rows = new Rented<byte>(checked(entities.Length * size));
            using var found = new Rented<bool>(entities.Length);
            fixed (byte* start = rows.Items)
            fixed (bool* flags = found.Items)
            {
                Read(clock, layout, entities, start, flags);
                for (int i = 0; i < entities.Length; i++)
                {
                    if (flags[i])
                    {
                        layout.Unpack(start + i * size, objects[i], Strings);
                    }
                }
            }
            // The strings in the rows were the native world's.
            GC.KeepAlive(Handle);
        }

        /// <summary>With a clock the values are blended, and without one they are as recorded.</summary>
        private void Read(Playback clock, Layout layout, ReadOnlySpan<Entity> entities, void* rows, bool* found)
        {
            var count = (nuint)entities.Length;
            fixed (ulong* ids = MemoryMarshal.Cast<Entity, ulong>(entities))
            {
                Check(clock == null
                    ? retake_world_get(Handle, layout.Handle, ids, 0, rows, 0, count, (byte*)found)
                    : retake_playback_sample(clock.Handle, layout.Handle, ids, 0, rows, 0, count, (byte*)found));
            }
        }

        private static void CheckLength(ReadOnlySpan<Entity> entities, int length)
        {
            if (length < entities.Length)
            {
                throw new ArgumentException($"there are {entities.Length} entities, but room for {length}");
            }
        }
    }
}
